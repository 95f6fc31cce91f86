package libsvm

import (
	"bufio"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/internal/lines"
)

// A fieldReader splits the lines of a range file, or of a model's header, at blanks.
type fieldReader struct {
	in     *bufio.Reader
	source string
	line   int // of the latest fields
}

// next returns the fields of the next line that has any, or io.EOF.
func (r *fieldReader) next() ([]string, error) {
	for {
		line, err := r.readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		r.line++
		switch fields := strings.Fields(strings.TrimPrefix(line, "\ufeff")); {
		case len(fields) > 0 && err != nil:
			return nil, r.invalid("%w", errUnendedLine)
		case len(fields) > 0:
			return fields, nil
		case err != nil:
			return nil, io.EOF
		}
	}
}

// readLine is ReadString for lines within the limit.
func (r *fieldReader) readLine() (string, error) {
	var line strings.Builder
	for line.Len() <= lines.MaxLength {
		part, err := r.in.ReadSlice('\n')
		if line.Write(part); !errors.Is(err, bufio.ErrBufferFull) {
			return line.String(), err
		}
	}
	r.line++
	return "", r.invalid("%w", lines.ErrTooLong)
}

// errUnendedLine explains the only sign of a file that was cut within its last line.
var errUnendedLine = errors.New("the last line has no line end, so the file seems cut short; if it is whole, add one")

func (r *fieldReader) invalid(format string, args ...any) error {
	return data.Invalid("%s, line %d: "+format, append([]any{r.source, r.line}, args...)...)
}

// numbers parses fields that must be count finite numbers, which messages call what.
func (r *fieldReader) numbers(what string, fields []string, count int) ([]float64, error) {
	if len(fields) != count {
		return nil, r.invalid("%s has %d values, but needs %d", what, len(fields), count)
	}
	values := make([]float64, count)
	for k, field := range fields {
		var ok bool
		if values[k], ok = decimal.Parse(field, '.'); !ok {
			return nil, r.invalid("%s holds %.40q, which is not a finite number", what, field)
		}
	}
	return values, nil
}

// integers is numbers for whole numbers, from lowest up, that fit LIBSVM's 32 bits.
func (r *fieldReader) integers(what string, fields []string, count, lowest int) ([]int, error) {
	values, err := r.numbers(what, fields, count)
	if err != nil {
		return nil, err
	}
	whole := make([]int, count)
	for k, x := range values {
		if x != math.Trunc(x) || x < float64(lowest) || x > math.MaxInt32 {
			return nil, r.invalid("%s holds %v, which is not a whole number from %d to %d", what, x, lowest, math.MaxInt32)
		}
		whole[k] = int(x)
	}
	return whole, nil
}
