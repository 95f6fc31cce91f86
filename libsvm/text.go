package libsvm

import (
	"context"
	"io"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// MaxIndex is the largest index that LIBSVM text may use.
const MaxIndex = 1 << 27

// ReadText reads all the rows of LIBSVM or svmlight text, which messages call source.
//
// A row is a label and then index:value pairs, in any order. Comments, qid
// fields and blank lines are skipped. A row that starts with a pair has a
// missing target. Index k is column k where the text uses index 0, and column
// k−1 otherwise; the set's Numbering says which. The matrix is dense where the
// text gives about half of its cells or more. Text without rows is no error.
func ReadText(ctx context.Context, in io.Reader, source string) (*data.Set, error) {
	r := NewTextReader(in, source)
	var all []*textRows
	bytes := 0
	for !r.lines.Done() {
		batch, err := r.parseBatch(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range batch {
			all, bytes = append(all, p), bytes+p.bytes()
		}
		if err := lines.Afford(ctx, source, 2*float64(bytes)); err != nil { // the parts, and then the whole
			return nil, err
		}
	}
	return r.assemble(all)
}

// A TextReader reads what [ReadText] does, in batches, in constant memory.
// Batches differ in width, and their Numbering turns to [data.FromZero] at the
// first index 0; [data.Schema.Align] gives an index the same column in all.
type TextReader struct {
	lines    *lines.Reader
	source   string
	fromZero bool
}

// NewTextReader reads from in, which messages call source.
func NewTextReader(in io.Reader, source string) *TextReader {
	return &TextReader{lines: lines.NewReader(in, source), source: source}
}

// Next returns the next rows, at least one, or [io.EOF] after the last.
func (r *TextReader) Next(ctx context.Context) (*data.Set, error) {
	for !r.lines.Done() {
		batch, err := r.parseBatch(ctx)
		if err != nil {
			return nil, err
		}
		if set, err := r.assemble(batch); err != nil || set.Len() > 0 {
			return set, err
		}
	}
	return nil, io.EOF
}

// ParseLines parses some whole lines, the first of which has the given number. Index
// k is column k and the rows are sparse, so that no row's form depends on the others.
func ParseLines(text string, line int, source string) (*data.Set, error) {
	rows, err := parseBlock(lines.Block{Text: text, Line: line}, source)
	if err != nil {
		return nil, err
	}
	x, err := data.NewSparse(int(rows.highest)+1, append([]int{0}, rows.ends...), rows.index, rows.values)
	return &data.Set{X: x, Numbering: data.FromZero, Target: &data.Target{Values: rows.labels}, Source: source, Lines: rows.lines}, err
}

func (r *TextReader) parseBatch(ctx context.Context) ([]*textRows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return lines.Parse(r.lines, func(b lines.Block) (*textRows, error) { return parseBlock(b, r.source) })
}

func (r *TextReader) assemble(parts []*textRows) (*data.Set, error) {
	set := &data.Set{Source: r.source, Numbering: data.FromOne, Target: &data.Target{}}
	firstRow, firstValue := make([]int, len(parts)+1), make([]int, len(parts)+1)
	var highest int32
	for k, p := range parts {
		firstRow[k+1], firstValue[k+1] = firstRow[k]+len(p.labels), firstValue[k]+len(p.values)
		highest, r.fromZero = max(highest, p.highest), r.fromZero || p.usesZero
	}
	rows, stored := firstRow[len(parts)], firstValue[len(parts)]
	set.Target.Values, set.Lines = slices.Grow([]float64{}, rows), make([]int, 0, rows)
	for _, p := range parts {
		set.Target.Values, set.Lines = append(set.Target.Values, p.labels...), append(set.Lines, p.lines...)
	}
	base := int32(1)
	if r.fromZero {
		set.Numbering, base = data.FromZero, 0
	}
	width := int(highest + 1 - base)

	var err error
	if float64(stored) >= denseShare*float64(rows)*float64(width) {
		values := simd.Mapped(make([]float64, rows*width))
		par.For(len(parts), func(k int) {
			parts[k].scatter(values[firstRow[k]*width:], width, base)
			parts[k].release(stored)
		})
		set.X, err = data.NewDense(rows, width, values)
		return set, err
	}
	starts, index, values := make([]int, rows+1), make([]int32, stored), make([]float64, stored)
	par.For(len(parts), func(k int) {
		p, first := parts[k], firstValue[k]
		copy(values[first:], p.values)
		for i, j := range p.index {
			index[first+i] = j - base
		}
		for i, end := range p.ends {
			starts[firstRow[k]+i+1] = first + end
		}
		p.release(stored)
	})
	set.X, err = data.NewSparse(width, starts, index, values)
	return set, err
}

// denseShare is the share of cells from which dense rows, at 8 bytes a cell,
// take little more room than sparse ones at 12 bytes a value.
const denseShare = 0.45

// scatter writes the rows into a dense matrix of zeros.
func (p *textRows) scatter(dense []float64, width int, base int32) {
	start := 0
	for i, end := range p.ends {
		row, values := dense[i*width:][:width], p.values[start:end]
		for k, j := range p.index[start:end] {
			row[j-base] = values[k]
		}
		start = end
	}
}
