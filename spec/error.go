package spec

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
)

// An Error is a mistake in a spec. It matches [data.ErrInvalid].
type Error struct {
	Spec string
	// Offset is where the mistake is in Spec, in bytes.
	Offset  int
	Message string
}

func mistake(at int, format string, args ...any) *Error {
	return &Error{Offset: at, Message: fmt.Sprintf(format, args...)}
}

// Error returns three lines: the message, the spec around the mistake, and a caret under it.
func (e *Error) Error() string {
	const reach = 50 // characters shown on each side
	before, after := []rune(visible(e.Spec[:e.Offset])), visible(e.Spec[e.Offset:])
	position := len(before) + 1
	if len(before) > reach {
		before = append([]rune("…"), before[len(before)-reach:]...)
	}
	return fmt.Sprintf("spec, position %d: %s\n  %s%s\n  %*s",
		position, e.Message, string(before), shorten(after, reach), len(before)+1, "^")
}

// Is reports whether target is [data.ErrInvalid].
func (*Error) Is(target error) bool { return target == data.ErrInvalid }

// visible keeps text on one line, and keeps control codes from a terminal.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

func shorten(text string, length int) string {
	if utf8.RuneCountInString(text) > length {
		return fmt.Sprintf("%.*s…", length, text)
	}
	return text
}

// brief names a piece of the spec in a message.
func (n *node) brief() string { return shorten(n.withKey(nil).String(), 40) }
