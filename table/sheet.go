package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernfit/kernfit/internal/lines"
)

// A sheet is a file as rows of cells. Every format but LIBSVM text comes down
// to one, so that a table means the same in all of them.
type sheet struct {
	// next returns the next blocks, which are valid until the call after, and whether they are the last.
	next func() (blocks []block, last bool, err error)
	// ofLines, in a format of text, returns the block of some lines that each hold a row.
	ofLines func(lines.Block) (block, error)
	// names are the column names, in a format that keeps them apart from the rows.
	names []string
	// rows is their number, in a format that states it.
	rows int64
	// headerless marks a format that never has names.
	headerless bool
	// numbered marks a format whose rows are known by their number, for want of lines.
	numbered bool
	// fullRows marks a format that writes every cell, so that a short row is a damaged one.
	fullRows bool
	// pointInDoubt marks a file in which 1.234 may well be over a thousand.
	pointInDoubt bool
}

// An opener starts reading one format.
type opener func(ctx context.Context, in *input, o Options) (*sheet, error)

// A block is some rows that can be visited, repeatedly, while other blocks are.
type block struct {
	size int // at least the number of rows
	// each stops at the first error and returns it. The row is valid only during the visit.
	each func(visit func(r *row) error) error
}

// errEnough ends a visit that has seen what it came for.
var errEnough = errors.New("seen enough rows")

// blockCells is how many cells a block holds in the formats that are not cut by bytes.
const blockCells = 32 << 10

// mostText is the bytes of text at which such a block ends early. A dictionary
// can repeat a long text in every row at no cost to the file.
const mostText = 2 << 20

// batches makes a sheet's next of a function that returns some rows, and at last none.
func batches(read func() ([]row, error)) func() ([]block, bool, error) {
	return func() (blocks []block, last bool, _ error) {
		for len(blocks) < lines.PerBatch {
			rows, err := read()
			if err != nil || len(rows) == 0 {
				return blocks, true, err
			}
			blocks = append(blocks, blockOf(rows))
		}
		return blocks, false, nil
	}
}

// blockOf returns the block of rows that are in memory.
func blockOf(rows []row) block {
	return block{len(rows), func(visit func(*row) error) error {
		for i := range rows {
			if err := visit(&rows[i]); err != nil {
				return err
			}
		}
		return nil
	}}
}

// A row is the cells of one line. Cells past its end are empty.
type row struct {
	line  int
	texts []string
	// numbers, unless nil, holds the cells that the file stores as numbers, and
	// NaN for the others. Such a cell need not have a text.
	numbers []float64
}

// blankRow returns a row of empty cells that can hold numbers.
func blankRow(line, width int) row {
	return row{line, make([]string, width), slices.Repeat([]float64{math.NaN()}, width)}
}

// setInteger stores a whole number, with its digits if a float64 would lose some.
func setInteger[T int64 | uint64](r *row, j int, n T) {
	r.numbers[j], r.texts[j] = float64(n), ""
	if math.Abs(float64(n)) >= 1<<53 {
		r.texts[j] = fmt.Sprint(n)
	}
}

// setTime stores a time as a text file would have it.
func (r *row) setTime(j int, t time.Time) {
	r.texts[j] = strings.TrimSuffix(t.UTC().Format(time.RFC3339Nano), "T00:00:00Z")
}

// number returns cell j if the file stores it as a number.
func (r *row) number(j int) (float64, bool) {
	if j >= len(r.numbers) {
		return 0, false
	}
	return r.numbers[j], !math.IsNaN(r.numbers[j])
}

// text returns cell j as it is written.
func (r *row) text(j int) string {
	if j >= len(r.texts) {
		return ""
	}
	if x, ok := r.number(j); ok && r.texts[j] == "" {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return r.texts[j]
}

// trimmed returns a copy of the row, as text without surrounding spaces.
func (r *row) trimmed() row {
	texts := make([]string, len(r.texts))
	for j := range texts {
		texts[j] = strings.Clone(strings.TrimSpace(r.text(j)))
	}
	return row{line: r.line, texts: texts}
}

func (r *row) textLength() (bytes int) {
	for _, cell := range r.texts {
		bytes += len(cell)
	}
	return bytes
}

// firstFilled returns the first cell that holds more than spaces, or "" in a blank row.
func (r *row) firstFilled() string {
	for j := range r.texts {
		if cell := strings.TrimSpace(r.text(j)); cell != "" {
			return cell
		}
	}
	return ""
}
