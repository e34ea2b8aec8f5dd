// Package limit states how much input wavegen accepts, and stops work that runs away.
package limit

import "fmt"

// The limits sit far above real use. docs/limits.md lists them for users.
const (
	FileSize   = 32 << 20  // bytes in one file
	ChartSize  = 100 << 20 // bytes in one unpacked chart
	Nesting    = 200       // levels in a value, an object or a directory tree
	AliasNodes = 1_000_000 // values that the aliases of one YAML document expand to
)

// Error says that input went past a limit.
type Error struct{ Reason string }

func (e *Error) Error() string { return e.Reason }

// Exceeded makes an Error.
func Exceeded(format string, args ...any) error {
	return &Error{Reason: fmt.Sprintf(format, args...)}
}
