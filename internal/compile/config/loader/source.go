package loader

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Sources are the parsed files of one member of a family. CUE changes syntax trees as it builds
// them, so no two builds share one.
type Sources struct {
	// Home is where a finding goes that has no better place.
	Home finding.Pos
	// Abridged says that rows of other services were left out, so that it matters which services there are.
	Abridged bool

	loader    Loader
	family    Family
	dir       string
	ancestors []*ast.File
	own       []*ast.File
	bulks     []bulk
}

// dirs lists where the files may be.
func (s Sources) dirs() []string {
	return []string{s.loader.root.Place("."), s.loader.root.Place(s.family.Dir), s.dir}
}

func (s Sources) all() []*ast.File { return slices.Concat(s.ancestors, s.own) }

// Shared reports whether files above the member's directory apply to it.
func (s Sources) Shared() bool { return len(s.ancestors) > 0 }

func (s Sources) home() finding.Pos {
	var home finding.Pos
	for _, file := range s.own {
		if field := declares(file, s.family.Field); field != nil && (home.File == "" || path.Base(file.Filename) == s.family.Field+".cue") {
			home = position(field.Pos())
		}
	}
	if len(s.own) > 0 {
		return home.Or(finding.Pos{File: s.own[0].Filename, Line: 1})
	}
	return finding.Pos{File: s.dir}
}

// Sources parses the files of one member.
func (l Loader) Sources(f Family, name string) (Sources, finding.List) {
	s := Sources{loader: l, family: f, dir: l.root.Place(path.Join(f.Dir, name))}
	var findings finding.List
	top := l.root.Place(".")
	l.abridge = s.withoutOthersRows()
	for _, dir := range s.dirs() {
		files, broken := l.parseDir(dir)
		// The root may hold CUE that has nothing to do with wavegen.
		if dir != top {
			findings = append(findings, broken...)
		} else {
			findings = append(findings, l.brokenIn(f.Package, broken)...)
		}
		for _, file := range files {
			switch {
			case file.PackageName() == f.Package && dir == s.dir:
				s.own = append(s.own, file)
			case file.PackageName() == f.Package:
				s.ancestors = append(s.ancestors, file)
			case dir != top && declares(file, f.Field) != nil:
				findings = append(findings, finding.Errorf(finding.InvalidDefinition, finding.Pos{File: file.Filename, Line: 1},
					"this file sets %s, but is not in package %s", f.Field, f.Package).WithHint("start it with `package "+f.Package+"`"))
			}
		}
	}
	s.Home = s.home()
	return s, findings
}

// brokenIn keeps the findings of those files that say they are in the package.
func (l Loader) brokenIn(pkg string, broken finding.List) finding.List {
	return slices.DeleteFunc(broken, func(b finding.Finding) bool {
		text, _ := l.Repo.ReadText(b.Pos.File)
		file, _ := parser.ParseFile(b.Pos.File, text, parser.PackageClauseOnly)
		return file == nil || file.PackageName() != pkg
	})
}

func (l Loader) parseDir(dir string) ([]*ast.File, finding.List) {
	names, err := l.cueFiles(dir)
	if err != nil {
		return nil, finding.List{repo.Finding(err, finding.Pos{File: dir})}
	}
	var files []*ast.File
	var findings finding.List
	for _, name := range names {
		file, broken := l.parse(name)
		findings = append(findings, broken...)
		if len(broken) == 0 && included(file) {
			files = append(files, file)
		}
	}
	return files, findings
}

func (l Loader) cueFiles(dir string) ([]string, error) {
	if l.service != "" && !l.Repo.IsDraft() && dir != "." && path.Dir(dir) == "." { // it has an entry for each service, and each service asks
		return l.Modules.listings.Get(l.Repo, dir, func(r *repo.Repo) ([]string, error) { return listSources(r, dir) })
	}
	return listSources(l.Repo, dir)
}

func listSources(r *repo.Repo, dir string) ([]string, error) {
	entries, err := r.ListEnding(dir, ".cue")
	var names []string
	for _, e := range entries {
		if !e.IsDir && isSource(e.Name) {
			names = append(names, path.Join(dir, e.Name))
		}
	}
	return names, err
}

func isSource(name string) bool {
	base, isCUE := strings.CutSuffix(name, ".cue")
	return isCUE && !hidden(name) && !strings.HasSuffix(base, "_test") && !strings.HasSuffix(base, "_tool")
}

func (l Loader) parse(name string) (*ast.File, finding.List) {
	text, err := l.Repo.ReadText(name)
	if err != nil {
		return nil, finding.List{repo.Finding(err, finding.Pos{File: name})}
	}
	if l.abridge != nil {
		text = l.abridge(name, text)
	}
	file, err := parser.ParseFile(name, text)
	if err != nil {
		return nil, syntaxFindings(err, finding.Pos{File: name})[:1] // the rest follow from the first
	}
	return file, nil
}

// included applies a file's @if and @ignore. The one tag that is set is "wavegen", so that
// @if(!wavegen) marks a file for editors alone.
func included(file *ast.File) bool {
	for _, decl := range file.Preamble() {
		attribute, ok := decl.(*ast.Attribute)
		if !ok {
			continue
		}
		key, body := attribute.Split()
		if key == "ignore" {
			return false
		}
		if condition, err := parser.ParseExpr("", body); key == "if" && err == nil && !holds(condition) {
			return false
		}
	}
	return true
}

func holds(condition ast.Expr) bool {
	switch c := condition.(type) {
	case *ast.Ident:
		return c.Name == "wavegen"
	case *ast.ParenExpr:
		return holds(c.X)
	case *ast.UnaryExpr:
		return !holds(c.X)
	case *ast.BinaryExpr:
		if c.Op == token.LAND {
			return holds(c.X) && holds(c.Y)
		}
		return holds(c.X) || holds(c.Y)
	}
	return false
}

// declares returns the file's first top-level field of that name.
func declares(file *ast.File, name string) *ast.Field {
	for _, field := range topFields(file.Decls) {
		if labelOf(field) == name {
			return field
		}
	}
	return nil
}

// Mentions reports whether any file may have or read a field of that name.
func (s Sources) Mentions(label string) bool {
	found := false
	for _, file := range s.all() {
		ast.Walk(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.Ident:
				found = found || n.Name == label
			case *ast.BasicLit:
				found = found || n.Value == strconv.Quote(label)
			case *ast.ImportSpec:
				found = true // the package may
			}
			return !found
		}, nil)
	}
	return found
}

// topFields returns the fields at the top of a file, those under an `if` or `for` included.
func topFields(decls []ast.Decl) []*ast.Field {
	var fields []*ast.Field
	for _, decl := range decls {
		var inner ast.Expr
		switch d := decl.(type) {
		case *ast.Field:
			fields = append(fields, d)
		case *ast.Comprehension:
			inner = d.Value
		case *ast.EmbedDecl:
			inner = d.Expr
		}
		if body, ok := inner.(*ast.StructLit); ok {
			fields = append(fields, topFields(body.Elts)...)
		}
	}
	return fields
}

func labelOf(field *ast.Field) string {
	name, _, _ := ast.LabelName(field.Label)
	return name
}

func position(pos token.Pos) finding.Pos {
	if !pos.IsValid() {
		return finding.Pos{}
	}
	at := pos.Position()
	if strings.HasPrefix(at.Filename, builtIn) {
		return finding.Pos{}
	}
	return finding.Pos{File: at.Filename, Line: at.Line, Column: at.Column}
}
