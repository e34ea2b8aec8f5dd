package e2e

import (
	"testing"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

var threeWaves = deploymentService("first") + deploymentService("second", dependsOn("first")) + deploymentService("third", dependsOn("second"))

func TestFirstInstall(t *testing.T) {
	t.Parallel()
	r := harness.NewRepo(t, "install", threeWaves)
	releaseFirst, releaseSecond := r.Hold(imageOf(r, "first", "1")), r.Hold(imageOf(r, "second", "1"))
	r.Bootstrap()
	outlastDelay(t, r, deployed(r, "first", "1"))
	releaseFirst()
	outlastDelay(t, r, deployed(r, "second", "1"))
	releaseSecond()
	r.WaitSynced()
	r.InOrder(t,
		deployed(r, "first", "1").RolledOut(), r.Child("second"),
		deployed(r, "second", "1").RolledOut(), r.Child("third"),
		deployed(r, "third", "1").RolledOut())
}
