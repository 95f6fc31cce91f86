package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
)

// totalsLine returns the line of the last row, if that row alone is headed Total and has rows to sum, and else 0.
func totalsLine(blocks []block) (line int) {
	const fewestRows = 4
	rows, totals := 0, 0
	for _, b := range blocks {
		_ = b.each(func(r *row) error { // parsing meets the same error
			if rows, line = rows+1, 0; isTotalsRow(r) {
				totals, line = totals+1, r.line
			}
			return nil
		})
	}
	if totals > 1 || rows < fewestRows {
		return 0
	}
	return line
}

func isTotalsRow(r *row) bool {
	cell := strings.TrimSuffix(r.firstFilled(), ":")
	return cell != "" && isLetter(cell[0]) &&
		slices.ContainsFunc(totalWords, func(word string) bool { return strings.EqualFold(word, cell) }) &&
		slices.ContainsFunc(r.trimmed().texts, isNumber)
}

var totalWords = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "somme", "suma", "totale", "totaal"}

// withoutTotals finds a row of totals by its arithmetic, wherever it is and whatever it is headed. A row of means beside it goes too.
func (t *Table) withoutTotals(ctx context.Context) *Table {
	if t.X.IsSparse() || t.Numbering != data.Fixed {
		return t
	}
	sums := t.columnSums()
	for _, s := range sums {
		for _, aside := range [][]int{{s.top}, {s.top, s.top + 1}, {s.top, s.top - 1}} {
			if s.standsOut(t.Len()) && t.sumUp(aside, sums) {
				job.Notice(ctx, "left out %s, a row of totals%s", t.Place(s.top), strings.Repeat(", and the means beside it", len(aside)-1))
				return t.subset(slices.DeleteFunc(data.Positions[int](0, t.Len()), func(i int) bool { return slices.Contains(aside, i) }))
			}
		}
	}
	return t
}

// A columnSum is that of the cells of a numeric column, with the largest two of their sizes.
type columnSum struct {
	column, terms, top   int
	sum, largest, second float64
}

// columnSums takes the target and the first few inputs.
func (t *Table) columnSums() []columnSum {
	const mostColumns = 8
	sums := make([]columnSum, min(mostColumns, 1+t.X.Width()))
	par.For(len(sums), func(k int) {
		s := columnSum{column: k - 1}
		for i := range t.Len() {
			x := t.number(i, s.column)
			if size := math.Abs(x); size > s.largest {
				s.top, s.largest, s.second = i, size, s.largest
			} else if size > s.second {
				s.second = size
			} else if !(size > 0) {
				continue
			}
			s.sum, s.terms = s.sum+x, s.terms+1
		}
		sums[k] = s
	})
	return sums
}

// standsOut reports whether the top row could hold a total. That takes many terms, since a few small counts add up to another by chance.
func (s columnSum) standsOut(rows int) bool {
	const fewestTerms, larger = 8, 3
	return s.terms > max(fewestTerms, rows/2) && s.largest >= larger*s.second
}

// sumUp reports whether some rows hold the sums, and then the means, of all the others, in at least half of the columns where the first stands out.
func (t *Table) sumUp(aside []int, sums []columnSum) bool {
	const rounding, shortRounding = 1e-3, 0.05
	votes := 0
	for _, s := range sums {
		if s.top != aside[0] || !s.standsOut(t.Len()) {
			continue
		}
		total, mean := t.number(s.top, s.column), 0.0
		if len(aside) > 1 {
			mean = t.number(aside[1], s.column)
		}
		isMean := len(aside) == 1 || math.Abs(mean*float64(t.Len()-2)-total) <= shortRounding*s.largest
		if votes--; isMean && math.Abs(s.sum-mean-2*total) <= rounding*s.largest {
			votes += 2
		}
	}
	return votes >= 0
}

// number returns a numeric input, or for column −1 the target if that is numeric. Otherwise, or beyond the rows, it is NaN.
func (t *Table) number(i, j int) float64 {
	switch {
	case i < 0 || i >= t.Len():
	case j >= 0:
		return t.X.Row(i).At(j)
	case t.Target != nil && t.Target.Values != nil:
		return t.Target.Values[i]
	}
	return math.NaN()
}
