package repo

import (
	"errors"
	"io/fs"
	"os"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/limit"
)

// FileError is a mistake at a place in a file.
type FileError struct {
	Pos finding.Pos
	Err error
}

func (e *FileError) Error() string { return e.Pos.String() + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Cause strips the absolute path from an error of the operating system.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// Finding reports a failed read. named is where the user named the file; an error that knows a
// place inside the file is reported there instead.
func Finding(err error, named finding.Pos) finding.Finding {
	if inFile, ok := errors.AsType[*FileError](err); ok {
		named, err = inFile.Pos, inFile.Err
	}
	f := finding.Errorf(finding.InvalidDefinition, named, "%s", err)
	if _, ok := errors.AsType[*limit.Error](err); ok {
		f.Code = finding.LimitExceeded
	}
	switch {
	case errors.Is(err, ErrEscape):
		f.Code, f.Hint = finding.PathEscape, "move it into the repository: Argo CD sees nothing else"
	case errors.Is(err, fs.ErrNotExist):
		f.Hint = "a path is relative to the directory of the file that names it"
	}
	return f
}
