package loader

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/suggest"
)

// Survey finds the members of families, and what among their files will have no effect. It sees every
// member, so it can tell that none reads a shared field, and it says so once.
type Survey struct {
	loader Loader
	// imports holds the import paths of the files so far, and fromImports what they select from those.
	imports, fromImports map[string]bool
	unread               []unread
	findings             finding.List
}

// unread is a warning that falls away if some file imports the directory, or selects the field from an import.
type unread struct {
	finding.Finding
	dir, field string
}

// Survey starts a survey of the repository.
func (l Loader) Survey() *Survey {
	return &Survey{loader: l, imports: map[string]bool{}, fromImports: map[string]bool{}}
}

// Findings returns what the survey has found.
func (s *Survey) Findings() finding.List {
	findings := s.findings
	for _, u := range s.unread {
		if !s.fromImports[u.field] && (u.dir == "" || !s.imports[path.Join(s.loader.Module, u.dir)]) {
			findings = append(findings, u.Finding)
		}
	}
	return findings.Sorted()
}

// Discover lists the directories that hold a member of the family, by name.
func (s *Survey) Discover(f Family) []string {
	top := s.directory(f.Dir)
	if top.err != nil && !errors.Is(top.err, fs.ErrNotExist) {
		s.refuse(f, repo.Finding(top.err, finding.Pos{File: f.Dir}))
	}
	if !f.Guest {
		s.passedOver(f, top, true)
	}
	shared := Sources{family: f, ancestors: slices.Concat(s.directory(".").in(f), top.in(f))}
	sharedReads := s.inspect(shared.ancestors)
	anyReads := maps.Clone(sharedReads)
	var names []string
	for _, e := range top.entries {
		dir := path.Join(f.Dir, e.Name)
		switch {
		case hidden(e.Name):
		case e.Err != nil:
			s.refuse(f, repo.Finding(e.Err, finding.Pos{File: dir}))
		case e.IsDir:
			d := s.directory(dir)
			isMember := s.defines(f, d)
			if isMember || !f.Guest {
				s.passedOver(f, d, isMember)
			} else {
				s.emptied(f, d)
			}
			if s.below(f, d, isMember); !isMember {
				continue
			}
			names = append(names, e.Name)
			member := Sources{family: f, ancestors: shared.ancestors, own: d.in(f)}
			reads := s.inspect(member.own)
			maps.Copy(anyReads, reads)
			if len(d.broken) == 0 {
				s.unreadFields(member, member.own, func(name string) bool { return reads[name] || sharedReads[name] })
			}
		}
	}
	// The root's files serve every family of their package, so only the first can speak for them.
	if f.Guest {
		shared.ancestors = top.in(f)
	}
	s.unreadFields(shared, shared.ancestors, func(name string) bool { return anyReads[name] })
	return names
}

// refuse reports an error, unless what it is about need not be wavegen's.
func (s *Survey) refuse(f Family, mistake finding.Finding) {
	if !f.Guest {
		s.findings = append(s.findings, mistake)
	}
}

// directory is a listing, with its CUE files parsed.
type directory struct {
	path    string
	entries []repo.Entry
	files   []*ast.File
	broken  finding.List
	err     error
}

func (s *Survey) directory(dir string) directory {
	d := directory{path: dir}
	d.entries, d.err = s.loader.Repo.List(dir)
	for _, e := range d.entries {
		if e.IsDir || !isSource(e.Name) {
			continue
		}
		if file, broken := s.loader.parse(path.Join(dir, e.Name)); len(broken) > 0 {
			d.broken = append(d.broken, broken...)
		} else {
			d.files = append(d.files, file)
		}
	}
	return d
}

// in returns the files that count for the family.
func (d directory) in(f Family) []*ast.File {
	return slices.DeleteFunc(slices.Clone(d.files), func(file *ast.File) bool { return file.PackageName() != f.Package || !included(file) })
}

func (f Family) claims(file *ast.File) bool {
	return file.PackageName() == f.Package || declares(file, f.Field) != nil
}

// defines reports whether a directory is meant as a member of the family, and not as a library or a
// place for shared files. A file that cannot be read counts, so that loading reports it.
func (s *Survey) defines(f Family, d directory) bool {
	if slices.ContainsFunc(d.files, f.claims) {
		return true
	}
	if f.Guest {
		return len(s.loader.brokenIn(f.Package, slices.Clone(d.broken))) > 0
	}
	return len(d.broken) > 0 || d.err != nil
}

func (s *Survey) ignored(file, hint, format string, args ...any) {
	s.findings = append(s.findings, finding.Warnf(finding.IgnoredInput, finding.Pos{File: file}, format, args...).WithHint(hint))
}

// passedOver reports the files of a directory that look like definitions, and that loading leaves out.
// inUse says that the directory's other files are read.
func (s *Survey) passedOver(f Family, d directory, inUse bool) {
	for _, e := range d.entries {
		stem, misnamed := cutMisnamed(e.Name)
		if misnamed && !e.IsDir && !hidden(e.Name) {
			s.ignored(path.Join(d.path, e.Name), "rename it to "+stem+".cue", "this file is not read, because its name does not end in .cue")
		}
	}
	for _, file := range d.files {
		start := "start it with `package " + f.Package + "`"
		switch name := file.PackageName(); {
		case f.claims(file) || !included(file):
		case len(file.Decls) == 0 && !inUse:
			s.ignored(file.Filename, start+", or delete it", "this file is empty, so %s is no %s", d.path, f.noun())
		case len(file.Decls) == 0:
		case name == "":
			s.ignored(file.Filename, start, "this file is not read, because it names no package")
		case inUse && d.path != f.Dir || suggest.Closest(name, []string{f.Package}) != "" || declares(file, name) != nil:
			s.unread = append(s.unread, unread{dir: d.path, Finding: finding.Warnf(finding.IgnoredInput, finding.Pos{File: file.Filename},
				"this file is not read, because it is in package %s, which nothing imports", name).WithHint(start + ", or move it to where it belongs")})
		}
	}
}

// cutMisnamed knows the names that an editor or a file system gives in place of NAME.cue.
func cutMisnamed(name string) (stem string, ok bool) {
	for _, ending := range []string{".cue", ".cue.txt"} {
		if at := len(name) - len(ending); at > 0 && strings.EqualFold(name[at:], ending) {
			return name[:at], name[at:] != ".cue"
		}
	}
	return "", false
}

// below reports definitions that sit too deep, and would otherwise be left out in silence.
func (s *Survey) below(f Family, d directory, isMember bool) {
	for _, e := range d.entries {
		sub := path.Join(d.path, e.Name)
		if !e.IsDir || hidden(e.Name) {
			continue
		}
		if !isMember && !f.Guest && s.defines(f, s.directory(sub)) {
			s.refuse(f, finding.Errorf(finding.InvalidDefinition, finding.Pos{File: sub}, "this %s is one directory too deep", f.noun()).
				WithHint("move it to "+path.Join(f.Dir, e.Name)))
			continue
		}
		// What cannot be listed is for the source that names it to report.
		names, _ := s.loader.Repo.Files(sub, func(name string, isDir bool) bool {
			return hidden(path.Base(name)) || !isDir && !isSource(path.Base(name))
		})
		for _, name := range names {
			file, home := path.Join(sub, name), d.path
			if !isMember {
				home = path.Join(f.Dir, path.Base(path.Dir(file)))
			}
			s.tooDeep(f, file, home)
		}
	}
}

func (s *Survey) tooDeep(f Family, name, home string) {
	file, broken := s.loader.parse(name)
	if file != nil && f.claims(file) && included(file) || len(s.loader.brokenIn(f.Package, broken)) > 0 {
		s.unread = append(s.unread, unread{dir: path.Dir(name), Finding: finding.Warnf(finding.IgnoredInput, finding.Pos{File: name},
			"this file is not read, because it is in a subdirectory").WithHint("move it up to " + home + "/")})
	}
}
