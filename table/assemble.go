package table

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// A column is a copied field's cells and, once they are read, their values: in cells, or else in numbers.
type column struct {
	*field
	cells   []string
	numbers []float64
}

// assemble joins chunks into a table, and settles the kinds that are still open.
func (g *grid) assemble(ctx context.Context, chunks []*chunk) (*Table, error) {
	rows := 0
	for _, c := range chunks {
		c.first, rows = rows, rows+len(c.lines)
	}
	lines := make([]int, 0, rows)
	for _, c := range chunks {
		lines = append(lines, c.lines...)
	}
	t := &Table{Set: &data.Set{X: data.Zeros(0, 0), Source: g.source}}
	if rows == 0 {
		return t, nil
	}
	columns, err := g.readColumns(ctx, chunks, lines)
	if err != nil {
		return nil, err
	}
	if !g.numbered {
		t.Lines = lines
	}
	if t.Missing = g.spelling.missing; g.spelling.mark == ',' {
		t.Marks.Comma = g.source
	} else if g.guessesPoint {
		t.Marks.Guess = g.source
	}
	t.Header = slices.DeleteFunc(slices.Clone(g.names), func(name string) bool { return name == "" })
	if err := g.setInputs(t.Set, chunks, columns, rows); err != nil {
		return nil, err
	}
	for _, f := range g.kept {
		t.Kept = append(t.Kept, data.TextColumn{Name: f.name, Values: columns[f].cells})
	}
	if c := columns[g.target]; c != nil {
		t.Target = &data.Target{Name: c.name, Values: c.numbers, Labels: c.cells}
		g.nameClasses(ctx, t.Target)
		for _, f := range g.moreTargets {
			t.Target.More = append(t.Target.More, data.Target{Name: f.name, Values: columns[f].numbers})
		}
	}
	if c := columns[g.weight]; c != nil {
		t.Weights = c.numbers
	}
	if c := columns[g.variance]; c != nil {
		t.Variances = c.numbers
	}
	if c := columns[g.group]; c != nil {
		t.Groups = c.cells
	}
	if c := columns[g.time]; c != nil {
		t.Times = c.numbers
	}
	return t, t.Check()
}

func (g *grid) readColumns(ctx context.Context, chunks []*chunk, lines []int) (map[*field]*column, error) {
	columns := make([]*column, len(g.copied))
	err := par.Try(len(columns), func(k int) error {
		c := &column{field: g.copied[k], cells: make([]string, len(lines))}
		for _, chunk := range chunks {
			chunk.texts[k].unpack(c.cells[chunk.first:])
		}
		columns[k] = c
		if c.field == g.target && c.kind == undecided && g.schema == nil && g.partsTwins(ctx, c.cells) {
			c.kind = textKind
		}
		return g.decideKind(c, lines)
	})
	if err != nil {
		return nil, err
	}
	byField := map[*field]*column{}
	for _, c := range columns {
		if byField[c.field] = c; c.kind == dateKind {
			g.spelling.settleDates(c.cells)
		}
	}
	return byField, par.Try(len(columns), func(k int) error {
		if slices.Contains(g.kept, columns[k].field) {
			return nil
		}
		return g.readCells(ctx, columns[k], lines)
	})
}

func (g *grid) decideKind(c *column, lines []int) error {
	if c.kind != undecided {
		return nil
	}
	if c.kind = g.spelling.classify(c.cells); c.kind != textKind {
		if c.field == g.target && g.schema == nil && g.spelling.areCodes(c.cells) {
			c.kind = textKind
		}
		return nil
	}
	if c.field == g.time {
		c.kind = dateKind // so that the cell which is none is named
		return nil
	}
	for _, refuse := range []func([]string) (int, error){g.spelling.refuseUnits, g.spelling.refuseDates} {
		if i, err := refuse(c.cells); err != nil {
			return g.cellError(lines[i], c.field, err)
		}
	}
	return nil
}

func (g *grid) readCells(ctx context.Context, c *column, lines []int) error {
	const grain = 8 << 10
	cells, read := c.cells, g.spelling.reader(c.kind)
	required := c.field == g.weight || c.field == g.variance || c.field == g.time
	if c.kind != textKind {
		c.cells, c.numbers = nil, make([]float64, len(cells))
	}
	err := par.TryRanges(len(cells), grain, func(from, to int) (err error) {
		for i := from; i < to; i++ {
			if c.kind == textKind {
				err = g.spelling.tidy(&cells[i])
			} else if c.numbers[i], err = read(cells[i]); err == nil && required && math.IsNaN(c.numbers[i]) {
				err = errors.New("the cell is empty, but every row needs a value here")
			}
			if err != nil {
				return g.cellError(lines[i], c.field, err)
			}
		}
		return ctx.Err()
	})
	if err == nil && c.field == g.target && c.kind == numberKind && g.twinsMayCome {
		c.cells, c.numbers = labelsOf(cells, c.numbers), nil
	}
	return err
}

// nameClasses turns a target of truth values into the labels false and true, and evens out the spelling of labels.
func (g *grid) nameClasses(ctx context.Context, t *data.Target) {
	if g.target.kind == truthKind {
		t.Labels = make([]string, len(t.Values))
		for i, x := range t.Values {
			if !math.IsNaN(x) {
				t.Labels[i] = strconv.FormatBool(x == 1)
			}
		}
		t.Values = nil
	}
	if g.target.kind == dateKind {
		if t.Kind = data.Date; g.schema == nil {
			job.Notice(ctx, "the target %s holds dates, so errors and spreads are in days; for a class per date, name it in --text", t.Name)
		}
	}
	if t.Labels != nil {
		g.speller.respell(ctx, t.Labels)
	}
}

func (g *grid) setInputs(set *data.Set, chunks []*chunk, columns map[*field]*column, rows int) (err error) {
	var numeric [][]float64 // for each column of X, its numbers, or nil where the chunks hold them
	for _, f := range g.inputs {
		c := columns[f]
		if f.kind == textKind {
			set.Text = append(set.Text, data.TextColumn{Name: f.name, Values: c.cells})
			continue
		}
		set.Columns = append(set.Columns, data.Column{Name: f.name, Kind: columnKinds[f.kind]})
		if numeric = append(numeric, nil); c != nil {
			numeric[len(numeric)-1] = c.numbers
		}
	}
	if g.schema != nil {
		set.Columns = g.schema.Columns
	}
	values := make([]float64, rows*len(numeric))
	par.For(len(chunks), func(k int) {
		c := chunks[k]
		interleave(values[c.first*len(numeric):][:len(c.lines)*len(numeric)], c.numbers, numeric, c.first)
		simd.Release(c.numbers, len(values))
	})
	set.X, err = data.NewDense(rows, len(numeric), values)
	return err
}

// interleave fills the rows in out, from row i on: from columns, and where those are nil from parsed.
func interleave(out, parsed []float64, columns [][]float64, i int) {
	if len(out) == len(parsed) {
		copy(out, parsed)
		return
	}
	for ; len(out) > 0; out, i = out[len(columns):], i+1 {
		for j, numbers := range columns {
			if numbers != nil {
				out[j] = numbers[i]
			} else {
				out[j], parsed = parsed[0], parsed[1:]
			}
		}
	}
}
