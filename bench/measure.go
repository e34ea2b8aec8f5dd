//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cost is what a program took, with its children.
type cost struct {
	cpu, wall time.Duration
	peakMiB   float64
}

func (c cost) print(what string) {
	fmt.Printf("  %-47s %8.3f s CPU %8.3f s wall %6.0f MiB\n", what, c.cpu.Seconds(), c.wall.Seconds(), c.peakMiB)
}

func (b *bench) cacheDir() string { return filepath.Join(b.dir, "cache") }

// middle is the median.
func middle(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// measure runs a program in dir, with a home and a cache in the scratch directory.
func (b *bench) measure(dir, program string, args ...string) (cost, error) {
	var stderr, stdout bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.Stdout = dir, &stderr, &stdout
	cmd.Env = append(os.Environ(), "HOME="+filepath.Join(b.dir, "home"), "XDG_CACHE_HOME="+b.cacheDir())
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s %v: %w\n%.2000s%.2000s", program, args, err, &stdout, &stderr)
	}
	c := cost{cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), wall: time.Since(start)}
	c.peakMiB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		c.peakMiB /= 1024
	}
	return c, nil
}

// median measures wavegen several times, and prints the run in the middle.
func (b *bench) median(what string, runs int, dir string, args ...string) (cost, error) {
	costs := make([]cost, runs)
	for i := range costs {
		var err error
		if costs[i], err = b.measure(dir, b.wavegen, args...); err != nil {
			return cost{}, err
		}
	}
	slices.SortFunc(costs, func(x, y cost) int { return cmp.Compare(x.wall, y.wall) })
	costs[runs/2].print(what)
	return costs[runs/2], nil
}

func (b *bench) example() error {
	dir := filepath.Join(b.dir, "example")
	for _, args := range [][]string{{"init", dir, "--example", "eks"}, {"render", "-C", dir}} {
		if _, err := b.measure(b.dir, b.wavegen, args...); err != nil {
			return err
		}
	}
	start, err := b.median("version", 21, dir, "version")
	if err != nil {
		return err
	}
	check, err := b.median("check --no-cache", 11, dir, "check", "--no-cache")
	if err != nil {
		return err
	}
	b.target("start-up, in ms", start.wall.Seconds()*1000, start.wall < 60*time.Millisecond, "under 60")
	b.target("check on the example, in s", check.wall.Seconds(), check.wall < 500*time.Millisecond, "under 0.5")
	return nil
}
