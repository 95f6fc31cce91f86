package table

import (
	"fmt"
	"math"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// A chunk holds what is wanted of one block.
type chunk struct {
	first   int // the position of its first row in the table that it becomes part of
	lines   []int
	numbers []float64 // the grid's parsed fields, row by row
	texts   []packed  // its copied fields
}

// The bytes that a cell takes, in its chunk and then in the table, besides any text.
const numberBytes, textBytes = 2 * 8, 4 + 16 + 8

// bytes returns the memory that the chunk and its part of the table take. Text counts twice too, for the garbage that it leaves.
func (c *chunk) bytes() int {
	total := numberBytes * (cap(c.lines) + cap(c.numbers))
	for k := range c.texts {
		total += 2*c.texts[k].text.Cap() + textBytes*cap(c.texts[k].ends)
	}
	return total
}

// packed holds strings end to end, which the garbage collector need not look into.
type packed struct {
	text strings.Builder
	ends []uint32
}

func (p *packed) add(cell string) {
	p.text.WriteString(cell)
	p.ends = append(p.ends, uint32(p.text.Len()))
}

func (p *packed) unpack(cells []string) {
	text, start := p.text.String(), uint32(0)
	for i, end := range p.ends {
		cells[i], start = text[start:end], end
	}
}

func (g *grid) parse(b block) (*chunk, error) {
	size := min(b.size, 1+4*blockCells/max(1, len(g.parsed)+len(g.copied))) // blank lines count in b.size
	c := &chunk{lines: make([]int, 0, size), numbers: make([]float64, 0, size*len(g.parsed)), texts: make([]packed, len(g.copied))}
	for k := range c.texts {
		c.texts[k].ends = make([]uint32, 0, size)
	}
	return c, b.each(func(r *row) error {
		if err := g.checkWidth(r); err != nil {
			return err
		}
		if err := g.checkStored(r); err != nil {
			return err
		}
		c.lines = append(c.lines, r.line)
		for k, f := range g.copied {
			if text := &c.texts[k].text; len(c.lines) == size/8 {
				text.Grow(8 * text.Len()) // the first rows foretell the rest, which saves regrowing
			}
			c.texts[k].add(g.cell(r, f))
		}
		return g.parseNumbers(r, c)
	})
}

func (g *grid) parseNumbers(r *row, c *chunk) (err error) {
	numbers := c.numbers
	for _, f := range g.parsed {
		x, stored := r.number(f.column)
		switch {
		case f.column >= len(r.texts):
			x = math.NaN()
		case f.kind == dateKind:
			x, err = g.spelling.date(r.text(f.column))
		case f.kind == truthKind:
			x, err = g.spelling.truth(r.text(f.column))
		case !stored:
			x, err = g.spelling.number(r.texts[f.column])
		case math.IsInf(x, 0):
			x, err = g.spelling.number(r.text(f.column))
		default:
			x = g.spelling.known(x)
		}
		if err != nil {
			return g.cellError(r.line, f, err)
		}
		numbers = append(numbers, x)
	}
	c.numbers = numbers
	return nil
}

// cell returns a field's text. A stored number that may be read again is written with the file's decimal mark.
func (g *grid) cell(r *row, f *field) string {
	if _, stored := r.number(f.column); stored && g.spelling.mark == ',' && f.kind != textKind {
		return strings.Replace(r.text(f.column), ".", ",", 1)
	}
	return r.text(f.column)
}

// checkStored refuses a fraction that is stored as a number in a column of texts such as 1.731,62.
// That is what becomes of 1.096 when a spreadsheet with the other decimal mark imports such a column.
func (g *grid) checkStored(r *row) error {
	for _, f := range g.grouped {
		if x, stored := r.number(f.column); stored && x != math.Trunc(x) && math.Abs(x) >= 1 && math.Abs(x) < 1000 {
			return g.cellError(r.line, f, fmt.Errorf("%v is stored as a number among texts that have a point between thousands, so it may mean %.0f; "+
				"store the column in one way, or give --decimal comma if the number is right", x, 1000*x))
		}
	}
	return nil
}

// checkWidth refuses a row whose cells may have slipped into the wrong columns.
func (g *grid) checkWidth(r *row) error {
	var problem string
	if len(r.texts) < g.width && g.fullRows {
		problem = fmt.Sprintf("the row has %d cells, but the table has %d columns", len(r.texts), g.width)
	}
	for j := g.width; j < len(r.texts); j++ {
		if cell := strings.TrimSpace(r.text(j)); cell != "" && (j >= len(g.names) || g.freeForm()) {
			problem = fmt.Sprintf("cell %d, %.40q, is beyond the table's %d columns", j+1, cell, g.width)
			if g.fullRows && !g.headerless {
				problem += "; a cell that holds the separator needs quotes"
			}
			break
		}
	}
	if problem == "" {
		return nil
	}
	return data.Invalid("%s: %s", g.place(r.line), problem)
}
