// Package cache keeps results between runs, in the user's cache directory. It only ever saves time:
// whatever goes wrong with it is a miss.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

type digest = [sha256.Size]byte

// MostBytes bounds the cache. Past it, the entries that were used longest ago go.
const MostBytes = 512 << 20

// Store is a directory of entries, each named after its key and the binary that wrote it. Entries
// appear by rename and carry a checksum, so runs can share one without locks.
type Store struct {
	dir       string
	mostBytes int64
	binary    digest
	grown     atomic.Bool
	decoders  decoders
}

// DefaultDir is wavegen's directory in the user's cache, or "" if the user has none.
func DefaultDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "wavegen")
}

// Open returns the store in dir, or nil if there can be none.
func Open(dir string, mostBytes int64) *Store {
	binary, err := binaryDigest()
	if dir == "" || err != nil {
		return nil
	}
	return &Store{dir: dir, mostBytes: mostBytes, binary: binary}
}

// binaryDigest reads only the start of the executable, where the linker puts a hash of the whole.
func binaryDigest() (digest, error) {
	name, err := os.Executable()
	if err != nil {
		return digest{}, err
	}
	file, err := os.Open(name)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return digest{}, err
	}
	build, _ := debug.ReadBuildInfo()
	hash := sha256.New()
	fmt.Fprintln(hash, info.Size(), build)
	_, err = io.CopyN(hash, file, 64<<10)
	return digest(hash.Sum(nil)), err
}

const suffix = ".entry"

func (s *Store) file(key string) string {
	name := sha256.Sum256(append(s.binary[:len(s.binary):len(s.binary)], key...))
	return filepath.Join(s.dir, hex.EncodeToString(name[:])+suffix)
}

// Get returns the value under key.
func Get[T any](s *Store, key string) (T, bool) {
	var none T
	file := s.file(key)
	content, err := os.ReadFile(file)
	if err != nil || len(content) < sha256.Size || checksum(file, content[sha256.Size:]) != digest(content) {
		return none, false
	}
	value, ok := decode[T](&s.decoders, content[sha256.Size:])
	if !ok {
		return none, false
	}
	_ = os.Chtimes(file, time.Time{}, time.Now()) // only steers eviction
	return value, true
}

// checksum covers the name too, so that an entry cannot pass for another.
func checksum(file string, payload []byte) digest {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(file)))
	hash.Write(payload)
	return digest(hash.Sum(nil))
}

// Put saves a value under key, if it can.
func Put[T any](s *Store, key string, value T) {
	content := bytes.NewBuffer(make([]byte, sha256.Size, 64<<10))
	if encode(content, value) != nil || os.MkdirAll(s.dir, 0o700) != nil {
		return
	}
	file := s.file(key)
	sum := checksum(file, content.Bytes()[sha256.Size:])
	copy(content.Bytes(), sum[:])
	temporary, err := os.CreateTemp(s.dir, "*"+partial)
	if err != nil {
		return
	}
	_, err = content.WriteTo(temporary)
	if temporary.Close() != nil || err != nil || os.Rename(temporary.Name(), file) != nil {
		_ = os.Remove(temporary.Name())
	}
	s.grown.Store(true)
}

const partial = ".partial"

// Trim brings the store back within its bound, and removes what killed runs left half written. If
// that belongs to a live run, the run loses one entry.
func (s *Store) Trim() {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	var total int64
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), partial) {
			_ = os.Remove(filepath.Join(s.dir, e.Name()))
		} else if s.grown.Load() && strings.HasSuffix(e.Name(), suffix) {
			if info, err := e.Info(); err == nil {
				files, total = append(files, info), total+info.Size()
			}
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for ; total > s.mostBytes; files = files[1:] {
		_ = os.Remove(filepath.Join(s.dir, files[0].Name()))
		total -= files[0].Size()
	}
}
