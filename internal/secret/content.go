package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	privateKey   = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----[\sA-Za-z0-9+/]{64}`)
	awsSecretKey = regexp.MustCompile(`^[A-Za-z0-9+/]{40}$`)
)

func isKeyMaterial(name, text string) bool {
	return len(text) == 40 && strings.Contains(strings.ToLower(strings.ReplaceAll(name, "_", "")), "secretaccesskey") && awsSecretKey.MatchString(text) ||
		strings.Contains(text, "PRIVATE KEY-----") && privateKey.MatchString(text)
}

// HoldsPrivateKey reports whether a private key begins in the text, however its lines are written.
func HoldsPrivateKey(text string) bool { return strings.Contains(text, "PRIVATE KEY-----") }

// A form is a secret that can be told by its content alone. The pattern's group is the secret, and it is
// tried only on a text that has the sign.
type form struct {
	sign    string
	pattern *regexp.Regexp
}

func formOf(sign, pattern string) form { return form{sign, regexp.MustCompile(pattern)} }

func gitHubToken(prefix string) form { return formOf(prefix, `\b(`+prefix+`[A-Za-z0-9]{36,})`) }

var forms = []form{
	formOf("PRIVATE KEY", `(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:\s|\\[nr])*[A-Za-z0-9+/].*?)(?:-----END|$)`),
	formOf("@", `://[^\s/:@"]*:([^\s/"]+)@`),
	formOf("@tcp(", `\w:([^\s/"]+)@tcp\(`),
	formOf("Bearer ", `\bBearer ([\w.~+/-]{16,}=*)`),
	gitHubToken("ghp_"), gitHubToken("gho_"), gitHubToken("ghu_"), gitHubToken("ghs_"), gitHubToken("ghr_"),
	formOf("github_pat_", `\b(github_pat_\w{22,})`),
	formOf("glpat-", `\b(glpat-[\w-]{20,})`),
	formOf("xox", `\b(xox[abprs]-[0-9][A-Za-z0-9-]{10,})`),
	formOf("hooks.slack.com/", `hooks\.slack\.com/services/(T\w+/B\w+/\w{16,})`),
	formOf("k_live_", `\b([sr]k_live_[A-Za-z0-9]{16,})`),
	formOf("hvs.", `\b(hvs\.[\w-]{24,})`),
	formOf("AGE-SECRET-KEY-", `(AGE-SECRET-KEY-1[A-Z0-9]{58})`),
	formOf("eyJ", `\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})`),
}

// span is the part of a text from start up to end.
type span struct{ start, end int }

// spans finds the secrets inside a text.
func spans(text string) []span { return append(formSpans(text), settingSpans(text, true)...) }

func formSpans(text string) []span {
	const shortest = len("x://:x@x")
	if len(text) < shortest {
		return nil
	}
	var found []span
	for _, f := range forms {
		if !strings.Contains(text, f.sign) {
			continue
		}
		for _, match := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
			if !variable.MatchString(text[match[2]:match[3]]) {
				found = append(found, span{match[2], match[3]})
			}
		}
	}
	return found
}

var (
	variable = regexp.MustCompile(`^(\$[({A-Za-z_]|\{|<|%[sv(]|\*+$)`)
	// setting matches what follows the = or : of a setting.
	setting = regexp.MustCompile(`^[ \t]*(?:\\"([^"\\\n]+)\\"|"([^"\n]+)"|'([^'\n]+)'|([^\s"'\\;&,]+))`)
	// code matches an expression of a script, or the start of a YAML block.
	code = regexp.MustCompile("[(\\[{`$<]|^[|>=#%~]|^(?:self|args|config|env|os|opts)\\.")
)

// settingSpans finds settings such as --password=x, "token": "x" and password: x. The last form, with no
// quotes, is also how a sentence names a field, so it counts only with bare. One that is commented out is an example.
func settingSpans(text string, bare bool) []span {
	const longestLook = 4096 // keeps the cost linear
	var found []span
	for i := range len(text) {
		if text[i] != '=' && text[i] != ':' {
			continue
		}
		before := strings.TrimRight(text[max(0, i-64):i], `\"' `)
		name := before[strings.LastIndexFunc(before, outsideName)+1:]
		if meaningOf(name) != isOne || strings.HasSuffix(strings.TrimRight(strings.TrimSuffix(before, name), " "), "#") {
			continue
		}
		rest := text[i+1 : min(len(text), i+longestLook)]
		match := setting.FindStringSubmatchIndex(rest)
		if match == nil {
			continue
		}
		group := 2 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })
		value, quoted := rest[match[group]:match[group+1]], group < 8
		after, _, _ := strings.Cut(rest[match[1]:], "\n")
		after = strings.TrimSpace(after)
		endsLine := after == "" || after[0] == '#'
		switch {
		case placeholder.MatchString(value) || variable.MatchString(value):
		case strings.HasSuffix(name, "_secret") && strings.HasSuffix(value, "-secret") && objectName.MatchString(value): // a Secret's name
		case !quoted && code.MatchString(value):
		case !quoted && text[i] == ':' && (!bare || rest[0] != ' ' || !endsLine):
		case !quoted && text[i] == '=' && rest[0] == ' ' && (!endsLine || text[max(0, i-1)] != ' '):
		default:
			found = append(found, span{i + 1 + match[group], i + 1 + match[group+1]})
		}
	}
	return found
}

func outsideName(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

var login = regexp.MustCompile(`^([a-z+0-9]+://)?[^/]*@`)

// WithoutLogin removes from an address the user, the password and the query, which may hold a token.
func WithoutLogin(address string) string {
	address, _, _ = strings.Cut(login.ReplaceAllString(address, "$1"), "?")
	return address
}

// HasPassword reports whether an address, with or without its scheme, holds a password.
func HasPassword(address string) bool {
	match := login.FindStringSubmatch(address)
	return match != nil && strings.Contains(match[0][len(match[1]):], ":")
}
