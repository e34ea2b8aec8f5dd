package loader

import (
	"path"
	"slices"

	"cuelang.org/go/cue/ast"

	"github.com/wavegen-dev/wavegen/internal/finding"
)

// sets reports whether a file in the member's own directory sets the family's field.
func (s Sources) sets() bool {
	return slices.ContainsFunc(s.own, func(file *ast.File) bool { return declares(file, s.family.Field) != nil })
}

// DiscoverGuests is Discover for a family whose members all count, in a directory that may hold anything. It keeps
// those that set the field in the family's package, or that may once they parse, and warns of a near miss.
func (s *Survey) DiscoverGuests(f Family) []string {
	return slices.DeleteFunc(s.Discover(f), func(name string) bool {
		d := s.directory(path.Join(f.Dir, name))
		src := Sources{family: f, own: d.in(f)}
		if src.sets() || len(s.loader.brokenIn(f.Package, d.broken)) > 0 {
			return false
		}
		s.emptied(f, d)
		for _, stray := range src.StrayFields() {
			stray.Severity = finding.Warning
			s.unread = append(s.unread, unread{dir: d.path, Finding: stray})
		}
		for _, file := range d.files {
			if field := declares(file, f.Field); field != nil && included(file) {
				s.unread = append(s.unread, unread{dir: d.path, Finding: finding.Warnf(finding.IgnoredInput, position(field.Pos()),
					"this file is not read, because it is not in package %s", f.Package).WithHint("start it with `package " + f.Package + "`")})
			}
		}
		return true
	})
}

// emptied warns of a guest's own file that sets nothing, in a directory that is no member. What it did would otherwise end in silence.
func (s *Survey) emptied(f Family, d directory) {
	for _, file := range d.files {
		ours := file.PackageName() == f.Package || file.PackageName() == ""
		if ours && path.Base(file.Filename) == f.Field+".cue" && len(topFields(file.Decls)) == 0 && included(file) {
			s.ignored(file.Filename, "set "+f.Field+" in it, or delete it", "this file sets nothing, so %s is no %s", d.path, f.noun())
		}
	}
}
