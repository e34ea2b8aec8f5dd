//go:build unix

// Command bench builds fleets, and measures wavegen and helmfile on them in one run. Times are noisy,
// so the figures that count are ratios. docs/performance.md has the current ones.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/dev/realcharts"
)

type bench struct {
	dir     string // scratch
	wavegen string
	missed  []string
}

func main() {
	only := flag.String("only", "example,charts,review,fleet,stages,scaling", "the parts to run")
	binary := flag.String("wavegen", "", "the binary to measure (default: build ./cmd/wavegen)")
	keep := flag.String("keep", "", "build the fleets in this new directory, and leave them there")
	engine := flag.Bool("engine", false, "be the floor: run only Helm's engine, in a directory that the charts part has built")
	kustomize := flag.Bool("kustomize", false, "run only kustomize's library, on the working directory")
	flag.Parse()
	var err error
	switch {
	case *engine:
		err = runEngine()
	case *kustomize:
		err = runKustomize()
	default:
		err = run(strings.Split(*only, ","), *binary, *keep)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only []string, binary, keep string) (err error) {
	b := &bench{dir: keep, wavegen: binary}
	if keep == "" {
		if b.dir, err = os.MkdirTemp("", "wavegen-bench-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	} else if err := os.Mkdir(keep, 0o777); err != nil {
		return err
	}
	if binary == "" {
		b.wavegen = filepath.Join(b.dir, "wavegen")
		if out, err := exec.Command("go", "build", "-o", b.wavegen, "./cmd/wavegen").CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, out)
		}
	}
	for _, part := range []struct {
		name string
		run  func() error
	}{{"example", b.example}, {"charts", b.charts}, {"review", b.review}, {"fleet", b.fleet}, {"stages", b.stages}, {"scaling", b.scaling}} {
		if slices.Contains(only, part.name) {
			fmt.Printf("\n%s\n", part.name)
			if err := part.run(); errors.Is(err, realcharts.ErrUnset) {
				fmt.Println("  skipped:", err)
			} else if err != nil {
				return err
			}
		}
	}
	if len(b.missed) > 0 {
		return fmt.Errorf("targets missed: %s", strings.Join(b.missed, "; "))
	}
	return nil
}

// target prints a figure beside its bound, and notes a miss.
func (b *bench) target(what string, figure float64, met bool, bound string) {
	verdict := "met"
	if !met {
		verdict, b.missed = "MISSED", append(b.missed, what)
	}
	fmt.Printf("  => %-44s %8.2f  (%s: %s)\n", what, figure, bound, verdict)
}

// figure prints one that has no target.
func (b *bench) figure(what string, figure float64) { fmt.Printf("  => %-44s %8.2f\n", what, figure) }

func writeFiles(root string, files map[string]string) error {
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func clusterFile(more string) string {
	return "package cluster\n\ncluster: {\n\taccountID: \"012345678901\"\n\tkubernetes: \"1.34\"\n" +
		"\trepo: url: \"https://git.example.com/acme/platform.git\"\n" + more + "}\n"
}
