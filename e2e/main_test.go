// Package e2e tests wavegen's output on a real Argo CD and a real Kubernetes control plane.
package e2e

import (
	"testing"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
