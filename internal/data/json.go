package data

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// ParseJSON reads one JSON value, with exact numbers. A mistake is a *repo.FileError.
func ParseJSON(file string, text []byte) (*Node, error) {
	p := jsonParser{file: file, text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	p.decoder.UseNumber()
	node, err := p.value(0)
	if err == nil {
		if _, next := p.decoder.Token(); !errors.Is(next, io.EOF) {
			err = errors.New("text follows the JSON value")
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON is empty or cut short")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("invalid JSON: %w%s", err, likelyCause(text[min(int(p.decoder.InputOffset()), len(text)):]))
	}
	if err != nil {
		return nil, &repo.FileError{Pos: p.pos(), Err: err}
	}
	return node, nil
}

// likelyCause looks at the text at which the parser stopped.
func likelyCause(rest []byte) string {
	rest = bytes.TrimLeft(rest, ", \t\r\n")
	switch {
	case len(rest) == 0:
	case rest[0] == '}' || rest[0] == ']':
		return "; look for a comma after the last item"
	case rest[0] == '/' || rest[0] == '#':
		return "; JSON has no comments"
	}
	return ""
}

type jsonParser struct {
	file    string
	text    []byte
	decoder *json.Decoder
	counted int
	line    int
}

func (p *jsonParser) pos() finding.Pos {
	offset := min(int(p.decoder.InputOffset()), len(p.text))
	p.line += bytes.Count(p.text[p.counted:offset], []byte("\n"))
	p.counted = offset
	return finding.Pos{File: p.file, Line: p.line}
}

func (p *jsonParser) value(depth int) (*Node, error) {
	if depth > limit.Nesting {
		return nil, limit.Exceeded("values nest deeper than the limit of %d levels", limit.Nesting)
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token {
	case json.Delim('['):
		return p.list(depth)
	case json.Delim('{'):
		return p.object(depth)
	}
	return From(token, p.pos()), nil
}

func (p *jsonParser) list(depth int) (*Node, error) {
	node := &Node{Kind: List, Pos: p.pos()}
	for p.decoder.More() {
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Items = append(node.Items, item)
	}
	_, err := p.decoder.Token()
	return node, err
}

func (p *jsonParser) object(depth int) (*Node, error) {
	node := NewMap(p.pos())
	for p.decoder.More() {
		token, err := p.decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if first, ok := node.Fields[key]; ok {
			return nil, fmt.Errorf("the key %q is already set on line %d", key, first.Pos.Line)
		}
		if node.Fields[key], err = p.value(depth + 1); err != nil {
			return nil, err
		}
	}
	_, err := p.decoder.Token()
	return node, err
}
