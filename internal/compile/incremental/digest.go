package incremental

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// digest identifies a set of files, in any order.
type digest struct {
	Sum   repo.Digest
	Count int
}

func (d *digest) add(name string, content []byte) {
	hash := sha256.New()
	hash.Write(append(binary.AppendUvarint(nil, uint64(len(name))), name...))
	hash.Write(content)
	for i, b := range hash.Sum(nil) {
		d.Sum[i] ^= b
	}
	d.Count++
}

func digestOf(files tree.Files) digest {
	var d digest
	for name, content := range files {
		d.add(name, content)
	}
	return d
}
