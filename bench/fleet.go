//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

const fleetClusters = 50

// fleet measures how the cost grows with the number of workloads, and what one change costs.
func (b *bench) fleet() error {
	var cold [2]cost
	var dir string
	for i, workloads := range []int{100, 1000} {
		dir = filepath.Join(b.dir, fmt.Sprint("fleet-", workloads))
		err := writeFleet(dir, workloads)
		if err == nil {
			cold[i], err = b.median(fmt.Sprintf("first render, %d x %d", workloads, fleetClusters), 1, dir, "render")
		}
		if err != nil {
			return err
		}
	}
	var edited time.Time
	warm := make([]float64, 3)
	for i := range warm {
		if err := writeFiles(dir, map[string]string{fmt.Sprintf("services/w%d/service.cue", i): workloadFile(1000, i, "2")}); err != nil {
			return err
		}
		edited = time.Now()
		c, err := b.median("render after one service changes", 1, dir, "render")
		if err != nil {
			return err
		}
		warm[i] = c.cpu.Seconds()
	}
	rewritten, err := modifiedSince(filepath.Join(dir, "generated"), edited)
	if err != nil {
		return err
	}
	if _, err := b.median("check --no-cache --cluster c0", 1, dir, "check", "--no-cache", "--cluster", "c0"); err != nil {
		return err
	}
	reviewed, err := b.fleetReview(dir)
	if err != nil {
		return err
	}
	growth, share := cold[1].cpu.Seconds()/cold[0].cpu.Seconds(), 100*middle(warm)/cold[1].cpu.Seconds()
	b.target("CPU of 1000 workloads over 100", growth, growth <= 12, "at most 12")
	b.target("peak memory, in MiB", cold[1].peakMiB, cold[1].peakMiB <= 1024, "at most 1024")
	b.target("wall time, in s", cold[1].wall.Seconds(), cold[1].wall < 70*time.Second, "about 60")
	b.target("CPU after one change, in % of the first", share, share <= 5, "at most 5")
	b.target("files rewritten by one change", float64(rewritten), rewritten == fleetClusters, "one a cluster")
	b.figure("check --base then, in % of the first", 100*reviewed.cpu.Seconds()/cold[1].cpu.Seconds())
	return nil
}

// fleetReview measures the check of one more change, with the cache that its render has left.
func (b *bench) fleetReview(dir string) (cost, error) {
	if err := b.commitAll(dir); err != nil {
		return cost{}, err
	}
	if err := writeFiles(dir, map[string]string{"services/w7/service.cue": workloadFile(1000, 7, "2")}); err != nil {
		return cost{}, err
	}
	if _, err := b.measure(dir, b.wavegen, "render"); err != nil {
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
