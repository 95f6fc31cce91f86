package libsvm

import (
	"context"
	"io"
	"math"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/words"
)

// WriteText writes the rows of d as LIBSVM text, without their zeros. Each needs a numeric target.
func WriteText(ctx context.Context, w io.Writer, d *data.Set) error {
	if err := CheckLabels(d); err != nil {
		return err
	}
	if err := d.CheckFinite(); err != nil {
		return err
	}
	return writeLines(ctx, w, d.Len(), d.X.Stored(), func(line []byte, i int) []byte {
		return appendPairs(appendField(line, d.Target.Values[i]), d.X.Row(i), firstIndex(d))
	})
}

// CheckLabels reports a row that lacks the finite, numeric label that LIBSVM requires.
func CheckLabels(d *data.Set) error {
	if err := d.Check(); err != nil {
		return err
	}
	if d.Target == nil || d.Target.Labels != nil {
		return data.Invalid("LIBSVM text needs a numeric target")
	}
	for i, y := range d.Target.Values {
		if !words.Finite(y) {
			return data.Invalid("%s: the label is missing or not a finite number", d.Place(i))
		}
	}
	return nil
}

// firstIndex returns the index that LIBSVM text gives the first column of d.
func firstIndex(d *data.Set) int {
	if d.Numbering == data.FromZero {
		return 0
	}
	return 1
}

// HighestIndex returns the index that LIBSVM text gives the last column of d.
func HighestIndex(d *data.Set) int { return firstIndex(d) + d.X.Width() - 1 }

// writeLines writes n lines, which hold about the given number of values in all.
func writeLines(ctx context.Context, w io.Writer, n, values int, appendLine func(line []byte, i int) []byte) error {
	return lines.Write(lines.Until(ctx, w), n, values, func(text []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			text = append(appendLine(text, i), '\n')
		}
		return text
	})
}

func appendPairs(line []byte, row data.Vector, firstIndex int) []byte {
	for k, x := range row.Values {
		if x != 0 {
			line = strconv.AppendInt(line, int64(firstIndex+row.Column(k)), 10)
			line = appendField(append(line, ':'), x)
		}
	}
	return line
}

// appendField appends a number and the space that LIBSVM puts after each, the last of a line too.
func appendField(line []byte, x float64) []byte { return append(AppendNumber(line, x), ' ') }

// AppendNumber appends the shortest text that reads back as x. Whole numbers,
// which LIBSVM may read as integers, have no exponent.
func AppendNumber(text []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case size >= 1<<53 || (size < 1e-4 && size > 0):
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.AppendInt(text, int64(x), 10)
	}
	return strconv.AppendFloat(text, x, 'f', -1, 64)
}

// appendList appends one line of numbers, after the keyword if there is one.
func appendList[N int | float64](text []byte, keyword string, values ...N) []byte {
	text = append(text, keyword...)
	for k, x := range values {
		if k > 0 || keyword != "" {
			text = append(text, ' ')
		}
		text = AppendNumber(text, float64(x))
	}
	return append(text, '\n')
}
