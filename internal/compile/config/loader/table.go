package loader

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
)

// leastRows is the number of rows from which it pays to leave some of a file out.
const leastRows = 32

// row is a field of a table: of a top-level struct in a shared file.
type row struct {
	table, key string
	start, end int // in the file's text
}

// outlined is what is known of a file's text, for whichever service.
type outlined struct {
	rows  []row // those that the file can do without, in order
	reads tableReads
}

// For returns a loader that leaves out of shared tables the rows of other services, where nothing can read them.
// Each service would otherwise parse and evaluate the rows of all. services is sorted.
func (l Loader) For(service string, services []string) Loader {
	l.service, l.services = service, services
	return l
}

// withoutOthersRows returns what blanks those rows in a text. Every line and column stays where it is.
func (s *Sources) withoutOthersRows() func(name string, text []byte) []byte {
	l := s.loader
	reads := sync.OnceValue(s.tableReads)
	return func(name string, text []byte) []byte {
		if l.service == "" || path.Dir(name) == s.dir || bytes.Count(text, []byte(":")) < leastRows {
			return text
		}
		var kept []byte
		from := 0
		for _, r := range l.outline(s.family, name, text).rows {
			if _, isService := slices.BinarySearch(l.services, r.key); !isService || r.key == l.service || reads().may(r) {
				continue
			}
			kept = blank(append(kept, text[from:r.start]...), text[r.start:r.end], r.end == len(text) || text[r.end] == '\n')
			from, s.Abridged = r.end, true
		}
		return append(kept, text[from:]...)
	}
}

// blank appends the line breaks of a text, and the width of its last line if more follows on that.
func blank(to, text []byte, endsLine bool) []byte {
	for range bytes.Count(text, []byte("\n")) {
		to = append(to, '\n')
	}
	if endsLine {
		return to
	}
	return append(to, bytes.Repeat([]byte(" "), len(text)-1-bytes.LastIndexByte(text, '\n'))...)
}

// tableReads gathers what all the files read. Loading reports those that are broken.
func (s Sources) tableReads() tableReads {
	l, all := s.loader, newTableReads()
	for _, dir := range s.dirs() {
		names, _ := l.cueFiles(dir)
		for _, name := range names {
			text, _ := l.Repo.ReadText(name)
			reads := l.outline(s.family, name, text).reads
			for table := range reads.whole {
				all.whole[table] = true
			}
			for table := range reads.declared {
				// What a service itself says of a table may bind every row, and no other service would check that.
				all.whole[table] = all.whole[table] || dir == s.dir
			}
			for read := range reads.keys {
				all.keys[[2]string{read[0], strings.ReplaceAll(read[1], anyService, l.service)}] = true
			}
		}
	}
	return all
}

func (l Loader) outline(f Family, name string, text []byte) outlined {
	return l.Modules.outlines.Get([2]string{name, string(text)}, 0, func() outlined {
		file, err := parser.ParseFile(name, text)
		if err != nil {
			return outlined{}
		}
		o := outlined{reads: readsOf(f, file)}
		if rows := spareRows(f, file, text); len(rows) >= leastRows {
			o.rows = rows
		}
		return o
	})
}

// spareRows lists a file's rows, but for the first of each table, and the first to mention each name: CUE refuses an
// import or a let that nothing uses.
func spareRows(f Family, file *ast.File, text []byte) []row {
	var rows []row
	declared, mentioned := map[string]bool{}, map[string]bool{}
	for _, decl := range file.Decls {
		table, body := plainStruct(decl)
		if body == nil || table == f.Field || table == "#cluster" {
			continue
		}
		for _, element := range body.Elts {
			field, ok := element.(*ast.Field)
			if !ok || !isPlain(field) {
				continue
			}
			var whole ast.Node = field
			if !body.Lbrace.IsValid() { // as in `_table: key: …`
				whole = decl
			}
			needed := !declared[table]
			declared[table] = true
			ast.Walk(whole, func(node ast.Node) bool {
				switch n := node.(type) {
				case *ast.Attribute: // may embed a file, which a release must hold
					needed = true
				case *ast.Ident:
					if _, inFile := n.Scope.(*ast.File); inFile || isImport(n) {
						needed, mentioned[n.Name] = needed || !mentioned[n.Name], true
					}
				}
				return true
			}, nil)
			start, end := whole.Pos().Offset(), whole.End().Offset()
			rest := bytes.TrimLeft(text[end:], " \t")
			if bytes.HasPrefix(rest, []byte(",")) {
				end = len(text) - len(rest) + 1
			}
			if !needed {
				rows = append(rows, row{table, labelOf(field), start, end})
			}
		}
	}
	return rows
}

// isPlain is true of a field whose name is written out, with no alias.
func isPlain(field *ast.Field) bool {
	switch field.Label.(type) {
	case *ast.Ident, *ast.BasicLit:
		return field.Alias == nil
	}
	return false
}

// plainStruct returns the name and the value of a plain field whose value is a struct that is written out.
func plainStruct(decl ast.Decl) (string, *ast.StructLit) {
	field, ok := decl.(*ast.Field)
	if !ok || !isPlain(field) {
		return "", nil
	}
	body, _ := field.Value.(*ast.StructLit)
	return labelOf(field), body
}
