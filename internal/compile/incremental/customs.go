package incremental

import (
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
)

// placed is a service on a cluster.
type placed struct{ cluster, service string }

func customsKey(cluster string) string { return "customs" + separator + cluster }

// passedOn gives the pairings that had passed on a cluster before this run, which need not validate them again.
func (e *earlier) passedOn(cluster string) map[check.Pairing]bool {
	return e.passed.Get(cluster, 0, func() map[check.Pairing]bool {
		known, _ := cache.Get[map[check.Pairing]bool](e.store, customsKey(cluster))
		for pairing := range known {
			e.shared.Trust(pairing)
		}
		return known
	})
}

// settleCustoms stands in for the content of custom resources, which the cache does not keep: it remembers
// which of them passed which schema. It reports whether that covers all that the run could not see. If not, as
// after a change to a CRD, their services are doubted, and the run must be made again.
func (e *earlier) settleCustoms(result *compile.Result) bool {
	settled := true
	for _, c := range result.Clusters {
		known := e.passedOn(c.Config.Name)
		current, grown := map[check.Pairing]bool{}, false
		for _, unseen := range c.Customs.Unseen {
			if known[unseen.Pairing] {
				current[unseen.Pairing] = true
			} else {
				e.doubted[placed{c.Config.Name, unseen.Service}], settled = true, false
			}
		}
		for _, pairing := range c.Customs.Passed {
			current[pairing], grown = true, grown || !known[pairing]
		}
		if grown {
			cache.Put(e.store, customsKey(c.Config.Name), current)
		}
	}
	return settled
}
