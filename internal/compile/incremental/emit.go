package incremental

import (
	"slices"
	"strconv"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// emitter emits only what generated/ lacks of a service.
type emitter struct {
	page   *page
	recipe repo.Digest // of the unit
	files  tree.Part
}

func (e *emitter) Emit(out *tree.Content, c *config.Cluster, child *argocd.Child, place argocd.Place) {
	e.files.AddTo(out)
	recipe := slices.Concat(e.recipe[:], []byte(child.Rollout), strconv.AppendBool(nil, place.Needed), strconv.AppendBool(nil, place.UnderCritical), []byte(place.Why))
	name := child.TemplateName(place)
	template := part{name: name, paths: name, recipe: string(recipe)}
	if e.page.untouched(template) {
		tree.InPlace{Name: template.name, Files: 1}.AddTo(out)
		return
	}
	files := tree.Files{template.name: child.Template(c, place)}
	e.page.offer(template, files, digestOf(files)).AddTo(out)
}
