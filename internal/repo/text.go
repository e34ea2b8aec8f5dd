package repo

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText turns a file as people save it (a BOM, UTF-16, CRLF) into UTF-8 with LF line ends.
func DecodeText(content []byte) ([]byte, error) {
	if order, ok := utf16Order(content); ok {
		if len(content)%2 != 0 {
			return nil, errors.New("the UTF-16 text is cut short")
		}
		decoded, _, err := transform.Bytes(unicode.UTF16(order, unicode.UseBOM).NewDecoder(), content)
		if err != nil {
			return nil, err
		}
		content = decoded
	}
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	if !isText(content) {
		return nil, errors.New("the file is not UTF-8 or UTF-16 text; save it as UTF-8")
	}
	if bytes.IndexByte(content, '\r') >= 0 {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		if bytes.IndexByte(content, '\n') < 0 {
			content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
		}
	}
	return content, nil
}

// UnixLineEnds undoes what Git's autocrlf does to a text file, and leaves other files alone.
func UnixLineEnds(content []byte) []byte {
	if bytes.IndexByte(content, '\r') < 0 || !isText(content) {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

// utf16Order goes by the BOM, or else by the zero byte of a first ASCII character.
func utf16Order(content []byte) (unicode.Endianness, bool) {
	switch {
	case len(content) < 2:
		return unicode.LittleEndian, false
	case content[0] == 0xFF && content[1] == 0xFE, content[0] != 0 && content[1] == 0:
		return unicode.LittleEndian, true
	case content[0] == 0xFE && content[1] == 0xFF, content[0] == 0 && content[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}

func firstBadLine(content []byte) int {
	for i, line := range bytes.Split(content, []byte("\n")) {
		if !isText(line) {
			return i + 1
		}
	}
	return 1
}
