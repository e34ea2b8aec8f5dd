package check

import "github.com/wavegen-dev/wavegen/internal/finding"

func orderingDisabled(Subject) finding.List { return nil }
