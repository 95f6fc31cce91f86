package dropin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/decimal"
)

// A usageError is a mistake in the command line. The usage is printed after it.
type usageError struct{ error }

func badUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// arguments walks a LIBSVM command line, which no flag library takes: -y has
// two values, and -w-1 has one in its name. The first mistake ends the walk, and files reports it.
type arguments struct {
	rest   []string
	option string // the one being read, such as "-c"
	err    error
}

// next moves to the next option, and reports whether there is one.
func (a *arguments) next() bool {
	if a.err != nil || len(a.rest) == 0 || a.rest[0] == "-" || !strings.HasPrefix(a.rest[0], "-") {
		return false
	}
	a.option, a.rest = a.rest[0], a.rest[1:]
	return true
}

func (a *arguments) fail(format string, args ...any) {
	if a.err == nil {
		a.err = badUsage(format, args...)
	}
}

func (a *arguments) unknown() { a.fail("Unknown option: %s", a.option) }

// text takes the option's value.
func (a *arguments) text() string {
	if len(a.rest) == 0 || a.rest[0] == "" {
		a.fail("%s needs a value", a.option)
		return ""
	}
	value := a.rest[0]
	a.rest = a.rest[1:]
	return value
}

func (a *arguments) number() float64 {
	text := a.text()
	x, ok := decimal.Parse(text, '.')
	if !ok {
		a.fail("%s needs a finite number, not %q", a.option, text)
	}
	return x
}

func (a *arguments) integer() int { return a.whole(a.text()) }

// whole parses an integer, which scripts also write as 3.0.
func (a *arguments) whole(text string) int {
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
	if err != nil {
		a.fail("%s needs a whole number, not %q", a.option, text)
	}
	return int(n)
}

// zeroOrOne takes the value of a switch.
func (a *arguments) zeroOrOne() bool {
	n := a.integer()
	if n != 0 && n != 1 {
		a.fail("%s is 0 or 1, not %d", a.option, n)
	}
	return n == 1
}

// files returns what follows the options: from fewest to most file names.
func (a *arguments) files(fewest, most int) ([]string, error) {
	for _, name := range a.rest {
		if len(name) > 1 && name[0] == '-' {
			a.fail("%s comes after a file name; options go first", name)
		}
	}
	switch {
	case len(a.rest) < fewest:
		a.fail("a file name is missing")
	case len(a.rest) > most:
		a.fail("%s is one argument too many", a.rest[most])
	}
	return a.rest, a.err
}
