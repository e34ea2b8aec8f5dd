package incremental

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/memo"
)

// part is a file or directory of a cluster's output.
type part struct {
	name   string
	paths  string // of its directories and files, joined by separator
	recipe string // what its content follows from
}

const separator = "\x00"

func pathsOf(name string, files tree.Files) string {
	paths := map[string]bool{}
	for file := range files {
		for ; len(file) >= len(name); file = path.Dir(file) {
			paths[file] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(paths)), separator)
}

// mark sums up a part and what stat says of it. It also gives the time of the last change.
func (p part) mark(in *directory) (mark uint64, changed time.Time, ok bool) {
	all := append(append(make([]byte, 0, 512), p.name...), p.recipe...)
	all, changed, ok = in.appendFacts(all, p.paths)
	sum := sha256.Sum256(all)
	return binary.LittleEndian.Uint64(sum[:]), changed, ok
}

// ledger tells which parts of generated/ are right already, so that a run need neither make nor hold
// them. Like Git's index, it notes how a part looked to stat when its content was last known, and
// reads it again only if that has changed. It is safe for concurrent use.
type ledger struct {
	root  string
	store *cache.Store
	pages memo.Table[string, *page]
}

// page is the ledger of one cluster.
type page struct {
	*ledger
	cluster string
	dir     *directory
	plain   memo.Table[string, bool]
	known   []uint64 // the marks that earlier runs have left, sorted

	mu       sync.Mutex
	current  []uint64 // those that hold in this run
	added    int      // how many of them are not saved
	expected []part   // yet to be written
}

func openLedger(root string, store *cache.Store) *ledger { return &ledger{root: root, store: store} }

func (l *ledger) page(cluster string) *page {
	return l.pages.Get(cluster, 0, func() *page {
		p := &page{ledger: l, cluster: cluster}
		p.known, _ = cache.Get[[]uint64](l.store, p.key())
		if p.isPlainDir(".") {
			p.dir = openDirectory(filepath.Join(l.root, tree.Dir, cluster))
		}
		return p
	})
}

func (p *page) key() string { return p.root + separator + p.cluster }

// untouched reports whether a part was made from its recipe, and has not been changed since.
func (p *page) untouched(part part) bool {
	if len(p.known) == 0 || !p.isReachable(part) {
		return false
	}
	mark, _, ok := part.mark(p.dir)
	if _, known := slices.BinarySearch(p.known, mark); !ok || !known {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = append(p.current, mark)
	return true
}

// holds reports whether a part has exactly the files of the digest.
func (p *page) holds(part part, want digest) bool {
	if p.untouched(part) {
		return true
	}
	if !p.isReachable(part) {
		return false
	}
	var found digest
	began := time.Now()
	paths, ok := tree.ReadPart(p.root, p.cluster, part.name, found.add)
	if !ok || found != want {
		return false
	}
	// A mark would not cover a file of the user's, which an edit could make wavegen's.
	if paths == strings.Count(part.paths, separator)+1 {
		p.note(part, p.dir, began)
	}
	return true
}

// offer returns a part that has just been made: as in place if generated/ holds it, or else as its files.
func (p *page) offer(part part, files tree.Files, sum digest) tree.Part {
	if p.holds(part, sum) {
		return tree.InPlace{Name: part.name, Files: sum.Count}
	}
	p.mu.Lock()
	p.expected = append(p.expected, part)
	p.mu.Unlock()
	return files.Pack()
}

// noteStaged marks the expected parts where no other program has them in hand. One whose mark
// changes as it moves into place is simply read by the next run.
func (p *page) noteStaged(dir string) {
	staged, now := openDirectory(dir), time.Now()
	for _, part := range p.expected {
		p.note(part, staged, now)
	}
	p.expected = nil
	p.save()
}

// note marks a part whose content was right from the time since. It leaves out one that was changed
// about then, because a second change within a tick of the file system's clock would not show.
func (p *page) note(part part, in *directory, since time.Time) {
	mark, changed, ok := part.mark(in)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 3 * time.Second
	}
	if ok && since.Sub(changed) > tick {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.current = append(p.current, mark)
		p.added++
	}
}

// save keeps what has been noted, where reading it again would cost more than that.
func (p *page) save() {
	const savedPerRead = 100
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.added*savedPerRead > len(p.current) {
		slices.Sort(p.current)
		cache.Put(p.store, p.key(), slices.Compact(slices.Clone(p.current)))
		p.added = 0
	}
}

// isReachable reports whether no symbolic link leads to the part.
func (p *page) isReachable(part part) bool {
	return p.isPlainDir(part.name[:strings.LastIndexByte(part.name, '/')])
}

// isPlainDir takes a path in the cluster's output.
func (p *page) isPlainDir(name string) bool {
	return p.plain.Get(name, 0, func() bool {
		for dir := path.Join(tree.Dir, p.cluster, name); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Lstat(filepath.Join(p.root, dir)); err != nil || !info.IsDir() {
				return false
			}
		}
		return true
	})
}
