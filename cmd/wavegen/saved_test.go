package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func init() { scriptCommands["resave"], scriptCommands["repeat"] = resave, repeat }

// resave runs `resave FORM PATH…`: it saves every file under the paths as another program would.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(name), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text := ts.ReadFile(file)
			switch args[0] {
			case "crlf":
				text = strings.ReplaceAll(text, "\n", "\r\n")
			case "bom":
				text = "\uFEFF" + text
			case "unterminated":
				text = strings.TrimRight(text, "\r\n")
			case "utf16":
				text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(text, "\uFEFF"))
				ts.Check(err)
			default:
				ts.Fatalf("there is no form %q", args[0])
			}
			return os.WriteFile(file, []byte(text), 0o666)
		}))
	}
}

// repeat runs `repeat FILE COUNT TEXT`: it appends the text that many times.
func repeat(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+strings.Repeat(args[2], count)), 0o666))
}
