package table

import (
	"context"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
)

// A liveGrid is a grid that is given its lines, and may have seen only one row when it first has to tell their kinds.
type liveGrid struct {
	*grid
	doubts []*doubt
}

// A doubt is a column whose kind is still open, with its cells so far that are not missing.
type doubt struct {
	column
	lines []int
}

// A column is text for good after sureCells cells, and any input is settled after sureLines lines.
const sureCells, sureLines = 5, 20

func newLiveGrid(g *grid, o Options) (*liveGrid, error) {
	if g.target != nil && g.target.kind == undecided && o.Classes != nil {
		g.target.kind = numberKind // any other classes have set it
	}
	g.twinsMayCome = o.Classify
	l := &liveGrid{grid: g}
	for _, f := range g.copied {
		if f.kind == undecided {
			l.doubts = append(l.doubts, &doubt{column: column{field: f}})
		}
	}
	return l, l.weighDoubts()
}

// parseLines returns the rows of some lines.
func (g *liveGrid) parseLines(ctx context.Context, text lines.Block) (*Table, error) {
	b, err := g.ofLines(text)
	if err != nil {
		return nil, err
	}
	g.pending = []block{b}
	g.doubts = slices.DeleteFunc(g.doubts, func(d *doubt) bool {
		if len(d.cells) > 0 && d.kind != textKind || len(d.cells) >= sureCells {
			return true
		}
		return text.Line > g.firstLine+sureLines && (d.field != g.target || len(d.cells) > 0)
	})
	if err := g.weighDoubts(); err != nil {
		return nil, err
	}
	return g.next(ctx)
}

// weighDoubts decides the open kinds afresh, with the pending rows of the right width.
func (g *liveGrid) weighDoubts() error {
	for _, d := range g.doubts {
		for _, b := range g.body() {
			_ = b.each(func(r *row) error { // parsing meets the same error
				cell, isNew := g.cell(r, d.field), len(d.lines) == 0 || r.line > d.lines[len(d.lines)-1]
				if isNew && g.checkWidth(r) == nil && !g.spelling.missingNumber(strings.TrimSpace(cell)) {
					d.cells, d.lines = append(d.cells, strings.Clone(cell)), append(d.lines, r.line)
				}
				return nil
			})
		}
		d.kind = undecided
		if err := g.decideKind(&d.column, d.lines); err != nil {
			return err
		}
	}
	return nil
}

// keptOf returns the kept cells of one bad line.
func (g *liveGrid) keptOf(line lines.Block) (kept []data.TextColumn) {
	if g == nil {
		return nil
	}
	b, err := g.ofLines(line)
	for _, f := range g.kept {
		cell := []string{""}
		if kept = append(kept, data.TextColumn{Name: f.name, Values: cell}); err != nil {
			continue
		}
		_ = b.each(func(r *row) error { // the error is the one being reported
			if g.checkWidth(r) == nil {
				cell[0] = strings.Clone(g.cell(r, f))
			}
			return nil
		})
	}
	return kept
}
