package manifest

import (
	"crypto/sha256"
	"fmt"
	"hash/maphash"

	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm"
	"github.com/wavegen-dev/wavegen/internal/memo"
)

// Charts loads and renders charts. It knows them by their content, so the Builders of different
// repositories can share one. It is safe for concurrent use.
type Charts struct {
	renderer *helm.Renderer
	seed     maphash.Seed // a fast hash will do, as no digest outlives the run
	byDigest memo.Table[[sha256.Size]byte, memo.Result[*helm.Chart]]
}

// NewCharts returns a Charts that has loaded none.
func NewCharts() *Charts { return &Charts{renderer: helm.NewRenderer(), seed: maphash.MakeSeed()} }

func (c *Charts) load(dir string, files []helm.File, origins map[string]string) (*helm.Chart, error) {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q\n", dir, origins)
	for _, file := range files {
		fmt.Fprintf(digest, "%q %d %x\n", file.Name, len(file.Data), maphash.Bytes(c.seed, file.Data))
	}
	return memo.Try(&c.byDigest, [sha256.Size]byte(digest.Sum(nil)), 0, func() (*helm.Chart, error) { return helm.WithSubcharts(dir, files, origins) })
}
