package incremental

import (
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
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// part is a file or directory of a cluster's output.
type part struct {
	name   string
	recipe repo.Digest // of what its content follows from
}

// ledger tells which parts of generated/ are right already, so that a run need neither make nor hold
// them. Like Git's index, it notes how a part looked to stat when its content was last known, and
// reads it again only if that has changed. It is safe for concurrent use.
type ledger struct {
	root  string
	store *cache.Store
	plain memo.Table[string, bool]
	pages memo.Table[string, *page]
}

// page is the ledger of one cluster.
type page struct {
	*ledger
	cluster string
	dir     *directory

	mu       sync.Mutex
	entries  map[string]*entry // by the part's name
	expected map[string]*entry // yet to be written, and so without a stamp
	added    int
}

type entry struct {
	Recipe repo.Digest
	Paths  string // of its directories and files, joined by separator
	Stamp  uint64
	used   bool
}

const separator = "\x00"

func openLedger(root string, store *cache.Store) *ledger { return &ledger{root: root, store: store} }

func (l *ledger) page(cluster string) *page {
	return l.pages.Get(cluster, 0, func() *page {
		p := &page{ledger: l, cluster: cluster, expected: map[string]*entry{}}
		if p.entries, _ = cache.Get[map[string]*entry](l.store, p.key()); p.entries == nil {
			p.entries = map[string]*entry{}
		}
		if l.isPlainDir(path.Join(tree.Dir, cluster)) {
			p.dir = openDirectory(filepath.Join(l.root, tree.Dir, cluster))
		}
		return p
	})
}

func (p *page) key() string { return p.root + separator + p.cluster }

// untouched reports whether a part was made from that recipe, and has not been changed since.
func (p *page) untouched(part part) bool {
	p.mu.Lock()
	known := p.entries[part.name]
	if known != nil {
		known.used = true
	}
	p.mu.Unlock()
	if known == nil || known.Recipe != part.recipe || !p.isReachable(part) {
		return false
	}
	stamp, _, ok := p.dir.stamp(known.Paths)
	return ok && stamp == known.Stamp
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
	p.note(part.name, &entry{Recipe: part.recipe, Paths: strings.Join(paths, separator)}, p.dir, began)
	return true
}

// offer returns a part that has just been made: as in place if generated/ holds it, or else as its files.
func (p *page) offer(part part, files tree.Files, sum digest) tree.Part {
	if p.holds(part, sum) {
		return tree.InPlace{Name: part.name, Files: sum.Count}
	}
	paths := map[string]bool{}
	for name := range files {
		for ; len(name) >= len(part.name); name = path.Dir(name) {
			paths[name] = true
		}
	}
	e := &entry{Recipe: part.recipe, Paths: strings.Join(slices.Sorted(maps.Keys(paths)), separator)}
	p.mu.Lock()
	p.expected[part.name] = e
	p.mu.Unlock()
	return files.Pack()
}

// noteStaged stamps the expected parts where no other program has them in hand. One whose stamp
// changes as it moves into place is simply read by the next run.
func (p *page) noteStaged(dir string) {
	staged, now := openDirectory(dir), time.Now()
	for name, e := range p.expected {
		p.note(name, e, staged, now)
	}
	clear(p.expected)
	p.save()
}

// note stamps a part whose content was right from the time since. It leaves out one that was changed
// about then, because a second change within a tick of the file system's clock would not show.
func (p *page) note(name string, e *entry, in *directory, since time.Time) {
	stamp, changed, ok := in.stamp(e.Paths)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 3 * time.Second
	}
	if ok && since.Sub(changed) > tick {
		e.Stamp, e.used = stamp, true
		p.mu.Lock()
		defer p.mu.Unlock()
		p.entries[name] = e
		p.added++
	}
}

// save keeps what has been noted, where reading it again would cost more than that.
func (p *page) save() {
	const savedPerRead = 20
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.added*savedPerRead > len(p.entries) {
		maps.DeleteFunc(p.entries, func(_ string, e *entry) bool { return !e.used })
		cache.Put(p.store, p.key(), p.entries)
		p.added = 0
	}
}

// isReachable reports whether no symbolic link leads to the part.
func (p *page) isReachable(part part) bool {
	return p.isPlainDir(tree.Dir + "/" + p.cluster + "/" + part.name[:strings.LastIndexByte(part.name, '/')])
}

func (l *ledger) isPlainDir(name string) bool {
	return name == "." || l.plain.Get(name, 0, func() bool {
		if !l.isPlainDir(path.Dir(name)) {
			return false
		}
		info, err := os.Lstat(filepath.Join(l.root, name))
		return err == nil && info.IsDir()
	})
}
