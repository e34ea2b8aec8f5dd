package tree

import (
	"bytes"
	"io"
	"os"
)

func readUpTo(file string, most int, into *bytes.Buffer) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = into.ReadFrom(io.LimitReader(f, int64(most)))
	return err
}
