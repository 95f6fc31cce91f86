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

var totalWords = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}

// withoutTotals finds subtotals and totals by their arithmetic, wherever they are and whatever they are headed.
// A row beside the totals that is no part of them, such as the means, goes too, and so does a short footer below.
func (t *Table) withoutTotals(ctx context.Context) *Table {
	const longestFooter = 5
	if t.X.IsSparse() || t.Numbering != data.Fixed {
		return t
	}
	if rows := t.subtotals(); len(rows) > 1 {
		job.Notice(ctx, "left out %d rows of subtotals, from %s on", len(rows), t.Place(rows[0]))
		t = t.without(rows)
	}
	sums := t.columnSums()
	for _, s := range sums {
		asides := [][]int{{s.top}, {s.top, s.top + 1}, {s.top, s.top - 1}}
		if t.Len()-s.top <= longestFooter {
			asides = append(asides, data.Positions[int](s.top, t.Len()))
		}
		for _, aside := range asides {
			if s.standsOut(t.Len()) && t.sumUp(aside, sums) {
				job.Notice(ctx, "left out %s, a row of totals%s", t.Place(s.top), strings.Repeat(", and the figures beside it", min(1, len(aside)-1)))
				return t.without(aside)
			}
		}
	}
	return t
}

func (t *Table) without(rows []int) *Table {
	rows = slices.Sorted(slices.Values(rows))
	return t.subset(slices.DeleteFunc(data.Positions[int](0, t.Len()), func(i int) bool {
		_, found := slices.BinarySearch(rows, i)
		return found
	}))
}

// summedColumns counts the target and the first few inputs.
func (t *Table) summedColumns() int { return min(8, 1+t.X.Width()) }

// subtotals lists the rows whose every number is the sum of the rows since the last such, if those rows reach nearly to the end.
func (t *Table) subtotals() (rows []int) {
	const fewestTerms, longestRun, footer = 3, 10_000, 5
	sums, first := make([]float64, t.summedColumns()), 0
	for i := 0; i < t.Len() && i-first < longestRun; i++ {
		if i-first >= fewestTerms && t.holds(i, sums) {
			rows, first = append(rows, i), i+1
			clear(sums)
			continue
		}
		for k := range sums {
			if x := t.number(i, k-1); !math.IsNaN(x) {
				sums[k] += x
			}
		}
	}
	if t.Len()-first > footer {
		return nil
	}
	return rows
}

// holds reports whether row i has no number but the sums, and some that are too large to agree by chance.
func (t *Table) holds(i int, sums []float64) (large bool) {
	const small = 10
	for k, sum := range sums {
		x := t.number(i, k-1)
		if math.Abs(x-sum) > sumRounding*math.Abs(x) {
			return false
		}
		large = large || math.Abs(x) > small
	}
	return large
}

const sumRounding = 1e-3

// A columnSum is that of the cells of a numeric column, with the largest two of their sizes.
type columnSum struct {
	column, terms, top   int
	sum, largest, second float64
}

// columnSums takes the target and the first few inputs.
func (t *Table) columnSums() []columnSum {
	sums := make([]columnSum, t.summedColumns())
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

// sumUp reports whether the first of some rows holds the sums of all but those, in at least half of the columns where it stands out.
func (t *Table) sumUp(aside []int, sums []columnSum) bool {
	votes := 0
	for _, s := range sums {
		if s.top != aside[0] || !s.standsOut(t.Len()) {
			continue
		}
		rest := s.sum
		for _, i := range aside {
			if x := t.number(i, s.column); !math.IsNaN(x) {
				rest -= x
			}
		}
		if votes--; math.Abs(rest-t.number(s.top, s.column)) <= sumRounding*s.largest {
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
