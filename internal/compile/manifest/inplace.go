package manifest

import (
	"path"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/manifest/application"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/source/chartlock"
)

// InPlace identifies the files that Argo CD reads where they lie, outside generated/.
type InPlace struct {
	Digest     string
	Incomplete bool // `application` may lead Argo CD to files that Digest does not cover
}

func (j *job) inPlace() InPlace {
	digest := j.bundle.Unseen + chartlock.Digest(j.application.Files)
	if chart := j.bundle.Chart; chart != nil && !chart.Generated && j.releases[0].loaded != nil {
		loaded := j.releases[0].loaded
		digest += j.chartDigests.Get(loaded.Digest(), 0, func() string {
			// An editor's backups never reach Git.
			return chartlock.Digest(slices.DeleteFunc(slices.Clone(loaded.Files()), func(f helm.File) bool { return repo.IsBackup(path.Base(f.Name)) }))
		})
	}
	steered := j.service.Tree.Get("application", "source") != nil && (j.application.Foreign || j.ownSource().Kind == application.Delegated)
	return InPlace{digest, steered || j.application.Guessed}
}
