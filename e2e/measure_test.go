package e2e

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wavegen-dev/wavegen/e2e/harness"
)

// These tests measure Argo CD's limits. They disturb any other test, so each runs only when its flag asks.
var (
	churn    = flag.Int("churn", 0, "for TestMeasureEarlyReleases: change this `many` CRDs, three times over, while each commit syncs")
	children = flag.String("children", "", "for TestMeasureWidestRoot: the `numbers` of services to try, with commas")
)

// TestMeasureEarlyReleases counts how often the root takes a child for healthy at its old spec,
// because a burst of CRD changes keeps Argo CD's cache from seeing the new one.
func TestMeasureEarlyReleases(t *testing.T) {
	if *churn == 0 {
		t.Skip("a measurement: pass -churn")
	}
	const roots, commits, bursts = 4, 3, 3
	repos := make([]*harness.Repo, roots)
	for i := range repos {
		repos[i] = harness.NewRepo(t, fmt.Sprint("race-", i), deploymentService("first")+deploymentService("second", dependsOn("first")))
		repos[i].Bootstrap()
	}
	argo := repos[0].Argo
	changeCRDs := func(version int) {
		var crds []string
		for i := range *churn {
			crds = append(crds, customResourceDefinition(fmt.Sprintf("g%d.example.com", i), "Churn", strings.Repeat(strconv.Itoa(version), 20<<10)))
		}
		argo.Apply(t, strings.Join(crds, "\n---\n"))
	}
	early := 0
	for commit := range commits {
		from, to := strconv.Itoa(commit+1), strconv.Itoa(commit+2)
		var releases []func()
		for _, r := range repos {
			r.WaitSynced()
			setTag(r, "first", from, to)
			setTag(r, "second", from, to)
			r.Commit()
			releases = append(releases, r.Hold(imageOf(r, "first", to)))
		}
		for _, r := range repos {
			if err := r.Refresh(r.Name); err != nil {
				t.Fatal(err)
			}
		}
		// The burst has to meet the moment at which the roots apply their first wave.
		for burst := range bursts {
			changeCRDs(commit*bursts + burst)
		}
		for _, r := range repos {
			r.Await(t, deployed(r, "first", to))
		}
		time.Sleep(argo.WaveDelay + 20*time.Second)
		for i, r := range repos {
			releases[i]()
			pinned := r.Child("second").Where("at the new commit", func(e harness.Event) bool { return e.Str("spec", "source", "targetRevision") == r.Head })
			if r.Await(t, pinned).Revision < r.Await(t, deployed(r, "first", to).RolledOut()).Revision {
				early++
			}
		}
	}
	t.Logf("with a delay of %s and %d CRDs changed, %d of %d waves were released early", argo.WaveDelay, *churn, early, roots*commits)
}

// TestMeasureWidestRoot finds how many children one root can sync. They name a project that does not
// exist, so that Argo CD spends nothing on them and only the root is measured.
func TestMeasureWidestRoot(t *testing.T) {
	if *children == "" {
		t.Skip("a measurement: pass -children")
	}
	r := harness.NewRepo(t, "widest-root", "")
	have := 0
	for number := range strings.SplitSeq(*children, ",") {
		want, err := strconv.Atoi(number)
		if err != nil {
			t.Fatal(err)
		}
		for ; have < want; have++ {
			r.Write(serviceFile(fmt.Sprintf("service-%04d", have), "wait: false", `application: project: "absent"`,
				resourceList(`{apiVersion: "v1", kind: "ConfigMap", metadata: name: service.name}`)))
		}
		start := time.Now()
		r.Bootstrap()
		if err := r.Refresh(r.Name); err != nil {
			t.Fatal(err)
		}
		harness.Eventually(t, func() error {
			time.Sleep(3 * time.Second)
			root, err := r.Application(r.Name)
			if err == nil && (root.Status.Sync.Revision != r.Head || root.Status.Sync.Status != "Synced" || root.Operation != nil) {
				return fmt.Errorf("with %d children, the root does not finish its sync", have)
			}
			return err
		})
		root, err := r.Dynamic.Resource(harness.Applications).Namespace(r.Namespace).Get(context.Background(), r.Name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		stored, _ := root.MarshalJSON()
		t.Logf("%d children: synced in %s; the root takes %d KiB", have, time.Since(start).Round(time.Second), len(stored)>>10)
	}
}
