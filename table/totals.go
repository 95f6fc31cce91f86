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

// summaryLines returns the lines of the rows headed Subtotal, and of the last rows if one is headed Total and the others Mean or the like.
// Where Total heads other rows too, it is a category.
func summaryLines(blocks []block) []int {
	const fewestRows = 3
	var subtotals, footer []int
	rows, totals, inFooter := 0, 0, false
	for _, b := range blocks {
		_ = b.each(func(r *row) error { // parsing meets the same error
			switch {
			case isHeaded(r, subtotalWords):
				subtotals = append(subtotals, r.line)
			case isHeaded(r, totalWords):
				footer, totals, inFooter = append(footer, r.line), totals+1, true
			case isHeaded(r, statisticWords):
				footer = append(footer, r.line)
			default:
				rows, footer, inFooter = rows+1, footer[:0], false
			}
			return nil
		})
	}
	if totals > 1 || !inFooter {
		footer = nil
	}
	if rows < max(fewestRows, 2*len(subtotals)) {
		return nil
	}
	return slices.Sorted(slices.Values(slices.Concat(subtotals, footer)))
}

// isHeaded reports whether a row has numbers, and one of some words as its first cell.
func isHeaded(r *row, words []string) bool {
	cell := strings.TrimSuffix(r.firstFilled(), ":")
	return cell != "" && isLetter(cell[0]) &&
		slices.ContainsFunc(words, func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, cell) }) &&
		slices.ContainsFunc(r.trimmed().texts, isNumber)
}

var (
	totalWords     = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}
	subtotalWords  = []string{"subtotal", "sub-total", "sub total", "zwischensumme", "sous-total", "subtotale", "subtotaal"}
	statisticWords = []string{"mean", "average", "median", "count", "min", "max", "minimum", "maximum", "mittelwert", "anzahl"}
)

// withoutTotals finds a row of totals by its arithmetic, wherever it is and whatever it is headed.
// A row of means beside it goes too. Any few rows below it stay, though they are no part of its sums.
func (t *Table) withoutTotals(ctx context.Context) *Table {
	const mostBelow = 5
	if t.X.IsSparse() || t.Numbering != data.Fixed {
		return t
	}
	sums := t.columnSums()
	for _, s := range sums {
		asides := [][]int{{s.top}, {s.top, s.top + 1}, {s.top, s.top - 1}}
		if t.Len()-s.top <= mostBelow {
			asides = append(asides, data.Positions[int](s.top, t.Len()))
		}
		for _, aside := range asides {
			if !s.standsOut(t.Len()) || !t.sumUp(aside, sums) {
				continue
			}
			const rounding = 0.05
			mean := t.number(s.top, s.column) / float64(t.Len()-len(aside))
			if len(aside) != 2 || !(math.Abs(t.number(aside[1], s.column)-mean) <= rounding*math.Abs(mean)) {
				aside = aside[:1]
			}
			job.Notice(ctx, "left out %s, a row of totals%s", t.Place(s.top), strings.Repeat(", and the means beside it", len(aside)-1))
			return t.subset(slices.DeleteFunc(data.Positions[int](0, t.Len()), func(i int) bool { return slices.Contains(aside, i) }))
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

// sumUp reports whether the first of some rows holds the sums of all but those, in at least half of the columns where it stands out.
func (t *Table) sumUp(aside []int, sums []columnSum) bool {
	const rounding = 1e-3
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
		if votes--; math.Abs(rest-t.number(s.top, s.column)) <= rounding*s.largest {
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
