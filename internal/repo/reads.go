package repo

import (
	"crypto/sha256"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Question is one thing that can be asked of a repository. Every read is made of these.
type Question struct {
	Asks   Asks
	Path   string
	Suffix string // of the names in a listing
}

// Asks is the kind of a Question.
type Asks uint8

// What can be asked of a path.
const (
	Place   Asks = iota // where its links lead
	Kind                // whether it is a file or a directory
	Content             // the file's bytes
	Listing             // the directory's entries
)

// Answer is the digest of what a Question gave, or of why it failed, as it does for an absent file.
type Answer = Digest

// Reading is a Question with the Answer that it got.
type Reading struct {
	Question
	Answer Answer
}

// record is the readings of one view.
type record struct {
	mu       sync.Mutex
	readings []Reading
	noted    map[Reading]bool
	shared   []*record // of work that a Memo has done for this view and others
}

func (rec *record) include(other *record) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.shared = append(rec.shared, other)
}

// Recording returns a view that notes all that is read through it, from now on.
func (r *Repo) Recording() *Repo {
	view := *r
	view.record = &record{noted: map[Reading]bool{}}
	return &view
}

// Including returns a Recording whose Readings are also those of some other Recordings.
func (r *Repo) Including(others ...*Repo) *Repo {
	view := r.Recording()
	for _, other := range others {
		view.record.include(other.record)
	}
	return view
}

// Readings lists what has been read through a Recording, some of it maybe twice. While each Question gives the
// same Answer, work that reads nothing else gives the same result.
func (r *Repo) Readings() []Reading { return r.record.appendTo(nil, map[*record]bool{}) }

func (rec *record) appendTo(all []Reading, seen map[*record]bool) []Reading {
	if seen[rec] {
		return all
	}
	seen[rec] = true
	rec.mu.Lock()
	defer rec.mu.Unlock()
	all = append(all, rec.readings...)
	for _, shared := range rec.shared {
		all = shared.appendTo(all, seen)
	}
	return all
}

// Ask gives today's answer to a question.
func (r *Repo) Ask(q Question) Answer {
	switch q.Asks {
	case Place:
		return placeAnswer(r.locate(q.Path))
	case Kind:
		return kindAnswer(r.isDir(q.Path))
	case Content:
		return contentAnswer(r.read(q.Path))
	default:
		return listingAnswer(r.listEnding(q.Path, q.Suffix))
	}
}

// answer starts otherwise for a failure than for any result.
func answer(result []byte, err error) Answer {
	if err != nil {
		return sha256.Sum256([]byte("-" + err.Error()))
	}
	return sha256.Sum256(append([]byte{'+'}, result...))
}

func placeAnswer(located node, err error) Answer { return answer([]byte(located.path), err) }

func kindAnswer(isDir bool, err error) Answer { return answer(strconv.AppendBool(nil, isDir), err) }

func contentAnswer(file *blob, err error) Answer {
	if err != nil {
		return answer(nil, err)
	}
	digest := file.digest()
	return answer(digest[:], nil)
}

func listingAnswer(entries []Entry, err error) Answer {
	var listed []byte
	for _, e := range entries {
		listed = strconv.AppendBool(append(append(listed, e.Name...), 0), e.IsDir)
		if e.Err != nil {
			listed = append(listed, e.Err.Error()...)
		}
		listed = append(listed, 0)
	}
	return answer(listed, err)
}

func (r *Repo) note(q Question, answer func() Answer) {
	if r.record == nil {
		return
	}
	read := Reading{q, answer()}
	r.record.mu.Lock()
	defer r.record.mu.Unlock()
	if !r.record.noted[read] {
		r.record.noted[read], r.record.readings = true, append(r.record.readings, read)
	}
}

// Locate returns the absolute path of an existing file or directory, with links resolved.
func (r *Repo) Locate(name string) (string, error) {
	located, err := r.locate(name)
	if r.note(Question{Asks: Place, Path: name}, func() Answer { return placeAnswer(located, err) }); err != nil {
		return "", err
	}
	return filepath.Join(r.root, located.path), nil
}

// IsDir reports whether name is a directory. The error says why it cannot be reached.
func (r *Repo) IsDir(name string) (bool, error) {
	isDir, err := r.isDir(name)
	r.note(Question{Asks: Kind, Path: name}, func() Answer { return kindAnswer(isDir, err) })
	return isDir, err
}

// Read returns a file's bytes as they are. They must not be changed.
func (r *Repo) Read(name string) ([]byte, error) {
	file, err := r.read(name)
	if r.note(Question{Asks: Content, Path: name}, func() Answer { return contentAnswer(file, err) }); err != nil {
		return nil, err
	}
	return file.content, nil
}

// ListEnding returns those of a directory's entries whose names end so in any case, litter included.
// What depends on these alone stays in the cache while other entries come and go.
func (r *Repo) ListEnding(dir, suffix string) ([]Entry, error) {
	entries, err := r.listEnding(dir, suffix)
	r.note(Question{Listing, dir, suffix}, func() Answer { return listingAnswer(entries, err) })
	return entries, err
}

func (r *Repo) listEnding(dir, suffix string) ([]Entry, error) {
	entries, err := r.list(dir)
	return slices.DeleteFunc(entries, func(e Entry) bool { return !strings.EqualFold(e.Name[max(0, len(e.Name)-len(suffix)):], suffix) }), err
}
