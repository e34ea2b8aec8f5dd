//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/dev/realcharts"
)

// reviewCase is a command of a pull request, and the most that it may cost in % of a cold render.
type reviewCase struct {
	command string
	warm    bool    // it has the base's cache, and not an empty one
	most    float64 // 0 for no target
}

var reviewCases = []reviewCase{
	{"diff --base", true, 30}, {"check --base", true, 30},
	{"diff --base", false, 60}, {"check --changed --base", false, 60}, {"check --base", false, 60},
	{"check --cluster c0", false, 0}, // the floor of those three: the changed cluster, built with no review
}

func (c reviewCase) String() string {
	if c.warm {
		return c.command + ", warm"
	}
	return c.command + ", cold"
}

// review measures a pull request that changes one value on one cluster, for each chart in turn.
func (b *bench) review() error {
	charts, err := benchCharts()
	if err != nil {
		return err
	}
	dir := filepath.Join(b.dir, "review")
	if err := writeChartFleet(dir, charts); err != nil {
		return err
	}
	if err := b.commitBase(dir); err != nil {
		return err
	}
	fmt.Printf("  CPU in %% of a cold render, after a change to one value of a chart\n  %-29s %6s", "", "render")
	for _, c := range reviewCases {
		fmt.Print("  ", c)
	}
	shares := make([][]float64, len(reviewCases))
	for _, chart := range charts {
		cold, ofChart, err := b.reviewChange(dir, chart)
		if err != nil {
			return err
		}
		fmt.Printf("\n  %-29s %4.1f s", chart.Name, cold)
		for i, share := range ofChart {
			shares[i] = append(shares[i], share)
			fmt.Printf("  %*.0f", len(reviewCases[i].String()), share)
		}
	}
	fmt.Println()
	for i, c := range reviewCases {
		usual, worst, bound := middle(shares[i]), slices.Max(shares[i]), fmt.Sprint("at most ", c.most)
		if c.most == 0 {
			b.figure(c.String()+": the median", usual)
			continue
		}
		b.target(c.String()+": the median", usual, usual <= c.most, bound)
		b.target(c.String()+": the worst", worst, worst <= c.most, bound)
	}
	return nil
}

// commitAll makes dir as a clone is: its objects are packed, and no chart's .gitignore hides a file.
func (b *bench) commitAll(dir string) error {
	for _, args := range []string{"init", "add --all --force", "-c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit --message base", "gc"} {
		if _, err := b.measure(dir, "git", strings.Fields(args)...); err != nil {
			return err
		}
	}
	return nil
}

// commitBase also keeps the base's cache.
func (b *bench) commitBase(dir string) error {
	if err := os.RemoveAll(b.cacheDir()); err != nil {
		return err
	}
	if _, err := b.measure(dir, b.wavegen, "render"); err != nil {
		return err
	}
	if err := b.commitAll(dir); err != nil {
		return err
	}
	return os.Rename(b.cacheDir(), b.cacheDir()+"-of-base")
}

// reviewChange gives the seconds of a cold render, and each case's share of that. The machine's speed drifts, so
// each round has its own render, and the median round counts.
func (b *bench) reviewChange(dir string, chart realcharts.Chart) (cold float64, shares []float64, err error) {
	const rounds = 5
	if _, err := b.measure(dir, "git", "reset", "--hard"); err != nil {
		return 0, nil, err
	}
	if err := writeFiles(dir, map[string]string{"clusters/c0/" + chart.Name + ".yaml": strings.Replace(chart.Values("c0"), "c0", "c0-changed", 1)}); err != nil {
		return 0, nil, err
	}
	colds, byCase := make([]float64, rounds), make([][]float64, len(reviewCases))
	for round := range rounds {
		render, err := b.coldRender(dir, 1)
		if err != nil {
			return 0, nil, err
		}
		colds[round] = render.cpu.Seconds()
		for i, c := range reviewCases {
			took, err := b.reviewOnce(dir, c)
			if err != nil {
				return 0, nil, err
			}
			byCase[i] = append(byCase[i], 100*took.cpu.Seconds()/colds[round])
		}
	}
	for _, ofCase := range byCase {
		shares = append(shares, middle(ofCase))
	}
	return middle(colds), shares, nil
}

// reviewOnce runs as on a fresh checkout: the cache knows the files of generated/ by other inodes and times.
func (b *bench) reviewOnce(dir string, c reviewCase) (cost, error) {
	if _, err := b.measure(dir, "git", "status"); err != nil { // which brings the index up to date, as a checkout leaves it
		return cost{}, err
	}
	err := os.RemoveAll(b.cacheDir())
	if err == nil && c.warm {
		err = os.CopyFS(b.cacheDir(), os.DirFS(b.cacheDir()+"-of-base"))
	}
	if err != nil {
		return cost{}, err
	}
	return b.measure(dir, b.wavegen, strings.Fields(strings.Replace(c.command, "--base", "--base HEAD", 1))...)
}
