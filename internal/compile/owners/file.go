package owners

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// The lines around the block start with these.
const (
	begin = "# BEGIN wavegen"
	end   = "# END wavegen"
)

// places are where code hosts look, in the order in which they do. All of them read the second.
var places = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}

// IsPlace reports whether a host looks for CODEOWNERS at a path.
func IsPlace(file string) bool { return slices.Contains(places, file) }

// Update is a CODEOWNERS file whose block is not current.
type Update struct {
	Pos     finding.Pos
	Content []byte // of the whole file, as it should be
}

// Stale reports the update as not made.
func (u *Update) Stale() finding.Finding {
	return finding.Errorf(finding.StaleOutput, u.Pos, "wavegen's block in CODEOWNERS differs from what the teams give").WithHint("run `wavegen render`, and commit the result")
}

// Plan compares the repository's CODEOWNERS with the block. The update is nil if nothing needs to change, or if there is a mistake.
func (b *Block) Plan(r *repo.Repo) (*Update, finding.List) {
	if b == nil {
		return nil, nil
	}
	name, lines := places[1], b.lines()
	if i := slices.IndexFunc(places, r.Exists); i >= 0 {
		name = places[i]
	}
	present, err := r.Read(name)
	if len(lines) == 0 && !bytes.Contains(present, []byte(begin)) {
		return nil, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, finding.List{repo.Finding(err, finding.Pos{File: name})}
	}
	content, line, mistake := replace(string(present), lines)
	at := finding.Pos{File: name, Line: line}
	if mistake != nil {
		return nil, finding.List{finding.Errorf(finding.ForeignOutput, at, "%s", mistake.what).WithHint(mistake.fix + "; wavegen has changed nothing")}
	} else if sameRules(content, string(present)) {
		return nil, nil
	}
	return &Update{at, []byte(content)}, nil
}

// sameRules passes over line ends and the spaces before them, which editors change.
func sameRules(a, b string) bool {
	return slices.EqualFunc(slices.Collect(strings.Lines(a)), slices.Collect(strings.Lines(b)), func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) })
}

type mistake struct{ what, fix string }

// replace puts the lines in the place of the block, or at the end, where they win over the rules before them.
// All else stays byte for byte. It also returns the line of the block, or of the mistake.
func replace(text string, lines []string) (string, int, *mistake) {
	if strings.ContainsRune(text, 0) {
		return "", 0, &mistake{"the file is not UTF-8 text", "save it as UTF-8"}
	} else if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		return "", 0, &mistake{"the file's lines end in CR alone", "save it with LF or CRLF"}
	}
	body := strings.TrimPrefix(text, "\uFEFF")
	mark, rows := text[:len(text)-len(body)], slices.Collect(strings.Lines(body))
	first, last := -1, -1
	for i, row := range rows {
		switch begins, ends := isMarker(row, begin), isMarker(row, end); {
		case begins && first >= 0:
			return "", i + 1, &mistake{"wavegen's block begins a second time", "keep one block, with its first and its last line"}
		case ends && (first < 0 || last >= 0):
			return "", i + 1, &mistake{"wavegen's block ends here, and has not begun", "put `" + begin + "` above its rules, or delete them and this line"}
		case begins:
			first = i
		case ends:
			last = i
		}
	}
	if first >= 0 && last < 0 {
		return "", first + 1, &mistake{"wavegen's block has no end", "put `" + end + "` below its rules, or delete them and this line"}
	}
	lineEnd, block := "\n", ""
	if len(rows) > 0 && strings.HasSuffix(rows[max(0, first)], "\r\n") {
		lineEnd = "\r\n"
	}
	if len(lines) > 0 {
		block = strings.Join(slices.Concat([]string{begin + ": `wavegen render` writes this block from teams/. Do not edit."}, lines, []string{end, ""}), lineEnd)
	}
	if first >= 0 {
		if !strings.HasSuffix(rows[last], "\n") {
			block = strings.TrimSuffix(block, lineEnd)
		}
		return mark + strings.Join(rows[:first], "") + block + strings.Join(rows[last+1:], ""), first + 1, nil
	}
	if body != "" && block != "" && !strings.HasSuffix(body, "\n") {
		text += lineEnd
	}
	return text + block, 0, nil
}

func isMarker(row, marker string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(row), marker)
	return ok && (rest == "" || rest[0] == ':')
}
