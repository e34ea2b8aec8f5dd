package review

import (
	"context"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/compile/owners"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/release"
)

// untouched lists the clusters on which a check would find what it finds at the base. There are none
// after a change that the checks across clusters could see.
func (v *review) untouched(ctx context.Context, clusters []string, changed picked) ([]string, error) {
	if v.farReaching || !slices.Equal(v.base.Clusters, v.head.Clusters) || !slices.Equal(v.base.Deployable(), v.head.Deployable()) {
		return nil, nil
	}
	files, err := v.commit.Changed(ctx)
	if err != nil {
		return nil, err
	}
	// No service need read these files, and yet a check does.
	outputs, stages := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		top, rest, _ := strings.Cut(file, "/")
		name, _, _ := strings.Cut(rest, "/")
		switch {
		case top == tree.Dir && slices.Contains(v.head.Clusters, name):
			outputs[name] = true
		case top == release.Dir && file != release.StagesFile:
			stages[name] = true
		case top == tree.Dir, top == release.Dir, owners.IsPlace(file):
			return nil, nil
		}
	}
	inChangedStage := func(name string) bool {
		c, _ := v.head.Cluster(name)
		return c == nil || stages[c.Stage]
	}
	return slices.DeleteFunc(slices.Clone(clusters), func(name string) bool {
		return changed[name] != nil || outputs[name] || len(stages) > 0 && inChangedStage(name)
	}), nil
}
