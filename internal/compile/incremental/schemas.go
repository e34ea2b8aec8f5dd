package incremental

import (
	"iter"

	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
)

// The schemas of CRDs are most of an outline, and many entries have the same ones. So each has an entry of its own.

func schemaKey(v *outline.Version) string { return "schema" + separator + v.Digest }

func versionsIn(s *outline.Service) iter.Seq[*outline.Version] {
	return func(yield func(*outline.Version) bool) {
		for _, o := range s.Objects {
			d := o.Trait().Definition
			for i := 0; d != nil && i < len(d.Versions); i++ {
				if d.Versions[i].Digest != "" && !yield(&d.Versions[i]) {
					return
				}
			}
		}
	}
}

// savedSchema is "" if the cache lacks it.
func (e *earlier) savedSchema(v *outline.Version) string {
	return e.schemas.Get(v.Digest, 0, func() string {
		schema, _ := cache.Get[string](e.store, schemaKey(v))
		return schema
	})
}

// restoreSchemas completes an outline from the cache, and reports whether it could.
func (e *earlier) restoreSchemas(s *outline.Service) bool {
	for v := range versionsIn(s) {
		if v.SetSchema(e.savedSchema(v)); v.Schema() == "" {
			return false
		}
	}
	return true
}

func (e *earlier) saveSchemas(s *outline.Service) {
	for v := range versionsIn(s) {
		if e.savedSchema(v) == "" {
			e.schemasPut.Get(v.Digest, 0, func() struct{} {
				cache.Put(e.store, schemaKey(v), v.Schema())
				return struct{}{}
			})
		}
	}
}
