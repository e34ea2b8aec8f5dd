//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const fleetClusters = 50

// fleet measures how the cost grows with the number of workloads, and what one change costs. The machine's
// speed drifts, so each round has its own ratios, and the median counts.
func (b *bench) fleet() error {
	const rounds = 3
	small, large := filepath.Join(b.dir, "fleet-100"), filepath.Join(b.dir, "fleet-1000")
	if err := errors.Join(writeFleet(small, 100), writeFleet(large, 1000)); err != nil {
		return err
	}
	var growth, share, seconds, wall, peak, rewritten []float64
	for round := range rounds {
		tenth, err := b.firstRender(small, 100)
		if err != nil {
			return err
		}
		whole, err := b.firstRender(large, 1000)
		if err != nil {
			return err
		}
		warm, files, err := b.changeOne(large, round)
		if err != nil {
			return err
		}
		cpu := whole.cpu.Seconds()
		growth, share, seconds = append(growth, cpu/tenth.cpu.Seconds()), append(share, 100*warm.cpu.Seconds()/cpu), append(seconds, cpu)
		wall, peak, rewritten = append(wall, whole.wall.Seconds()), append(peak, whole.peakMiB), append(rewritten, float64(files))
	}
	if _, err := b.median("check --no-cache --cluster c0", 3, large, "check", "--no-cache", "--cluster", "c0"); err != nil {
		return err
	}
	reviewed, err := b.fleetReview(large)
	if err != nil {
		return err
	}
	b.target("CPU of 1000 workloads over 100", middle(growth), middle(growth) <= 12, "at most 12")
	b.target("peak memory, in MiB", slices.Max(peak), slices.Max(peak) <= 1024, "at most 1024")
	b.target("wall time, in s", middle(wall), middle(wall) < 70, "about 60")
	b.target("CPU after one change, in % of the first", middle(share), middle(share) <= 5, "at most 5")
	b.target("files rewritten by one change", slices.Max(rewritten), slices.Max(rewritten) == fleetClusters, "one a cluster")
	b.figure("check --base then, in % of the first", 100*reviewed.cpu.Seconds()/middle(seconds))
	return nil
}

// firstRender starts with no output and an empty cache.
func (b *bench) firstRender(dir string, workloads int) (cost, error) {
	// The old output is moved aside, as ext4 is slow to create files after it has deleted many.
	aside, err := os.MkdirTemp(b.dir, "old-")
	if err == nil {
		err = os.Rename(filepath.Join(dir, "generated"), filepath.Join(aside, "generated"))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cost{}, err
	}
	if err := os.RemoveAll(b.cacheDir()); err != nil {
		return cost{}, err
	}
	return b.median(fmt.Sprintf("first render, %d x %d", workloads, fleetClusters), 1, dir, "render")
}

// changeOne gives a service of the large fleet another image, and renders.
func (b *bench) changeOne(dir string, service int) (took cost, rewritten int, err error) {
	if err := writeFiles(dir, map[string]string{fmt.Sprintf("services/w%d/service.cue", service): workloadFile(1000, service, "2")}); err != nil {
		return cost{}, 0, err
	}
	edited := time.Now()
	if took, err = b.median("render after one service changes", 1, dir, "render"); err == nil {
		rewritten, err = modifiedSince(filepath.Join(dir, "generated"), edited)
	}
	return took, rewritten, err
}

// fleetReview measures the check of one more change, with the cache that its render has left.
func (b *bench) fleetReview(dir string) (cost, error) {
	if err := b.commitAll(dir); err != nil {
		return cost{}, err
	}
	if _, _, err := b.changeOne(dir, 7); err != nil {
		return cost{}, err
	}
	return b.median("check --base after one service changes", 3, dir, "check", "--base", "HEAD")
}

// workloadFile names the fleet in its image, so that the two fleets share no cache entry.
func workloadFile(fleet, i int, tag string) string {
	return fmt.Sprintf("package service\n\nservice: workload: {\n\timage: \"registry.example.com/fleet%d/w%d:%s\"\n\tport: 8080\n"+
		"\troleARN: #cluster.refs.w%[2]d_role_arn\n\tenv: CLUSTER: #cluster.name\n}\n", fleet, i, tag)
}

func writeFleet(dir string, workloads int) error {
	files := map[string]string{}
	for i := range workloads {
		files[fmt.Sprintf("services/w%d/service.cue", i)] = workloadFile(workloads, i, "1")
	}
	for c := range fleetClusters {
		refs := map[string]string{}
		for i := range workloads {
			refs[fmt.Sprintf("w%d_role_arn", i)] = fmt.Sprintf("arn:aws:iam::012345678901:role/c%d-w%d", c, i)
		}
		encoded, err := json.MarshalIndent(refs, "", "  ")
		if err != nil {
			return err
		}
		files[fmt.Sprintf("clusters/c%d/refs.json", c)] = string(encoded)
		files[fmt.Sprintf("clusters/c%d/cluster.cue", c)] = clusterFile("\tnodeGroups: system: labels: pool: \"system\"\n")
	}
	return writeFiles(dir, files)
}

func modifiedSince(dir string, since time.Time) (count int, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(since) {
			count++
		}
		return err
	})
	return count, err
}
