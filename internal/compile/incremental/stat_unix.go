//go:build unix

package incremental

import (
	"encoding/binary"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// directory is held open, so that the kernel need not walk the whole of each path under it.
type directory struct{ file *os.File }

// openDirectory returns nil if it fails. The file is closed when it is no longer referred to.
func openDirectory(name string) *directory {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	return &directory{file}
}

// appendFacts appends what stat says of some paths, and gives the time of the last change to any. No program
// can set that time back.
func (d *directory) appendFacts(facts []byte, paths string) (_ []byte, changed time.Time, ok bool) {
	if d == nil {
		return nil, changed, false
	}
	defer runtime.KeepAlive(d.file)
	var stat unix.Stat_t
	var latest int64
	fd := int(d.file.Fd())
	for name := range strings.SplitSeq(paths, separator) {
		if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			return nil, changed, false
		}
		for _, fact := range [...]uint64{stat.Ino, uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
			facts = binary.LittleEndian.AppendUint64(facts, fact)
		}
		latest = max(latest, stat.Ctim.Nano())
	}
	return facts, time.Unix(0, latest), true
}
