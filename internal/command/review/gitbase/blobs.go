package gitbase

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/limit"
)

// blobReader asks `git cat-file --batch` for one file at a time, and starts it for the first. It is safe for concurrent use.
type blobReader struct {
	mu      sync.Mutex
	cmd     *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Reader
	err     error // the first
}

func (b *blobReader) read(file entry) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return nil, b.err
	}
	content, err := b.ask(file.object)
	if err != nil {
		b.err = fmt.Errorf("%s: %w", file.path, err)
	}
	return content, err
}

func (b *blobReader) ask(object string) ([]byte, error) {
	if b.cmd.Process == nil {
		asks, noInput := b.cmd.StdinPipe()
		answers, noOutput := b.cmd.StdoutPipe()
		if err := errors.Join(noInput, noOutput, b.cmd.Start()); err != nil {
			return nil, err
		}
		b.asks, b.answers = asks, bufio.NewReaderSize(answers, 1<<16)
	}
	if _, err := fmt.Fprintln(b.asks, object); err != nil {
		return nil, err
	}
	content, _, err := nextObject(b.answers)
	if err == nil && content == nil {
		err = errors.New("the clone lacks this file's content; fetch the commit in full")
	}
	return content, err
}

func (b *blobReader) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.asks != nil {
		_ = b.asks.Close()
		_ = b.cmd.Wait() // a failure has shown as a missing answer
	}
	return b.err
}

// nextObject reads one answer of `git cat-file --batch`. It gives nil for an object that is missing. Of one that
// wavegen would refuse for its size, it keeps enough to refuse it.
func nextObject(answers *bufio.Reader) (content []byte, kind string, err error) {
	header, _ := answers.ReadString('\n')
	fields := strings.Fields(header)
	if len(fields) != 3 || fields[2] == "missing" { // after a name with a space in it
		return nil, "", nil
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return nil, "", err
	}
	content = make([]byte, min(size, limit.FileSize+1))
	if _, err := io.ReadFull(answers, content); err != nil {
		return nil, "", err
	}
	_, err = answers.Discard(size - len(content) + len("\n"))
	return content, fields[1], err
}
