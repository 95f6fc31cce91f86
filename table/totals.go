package table

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
)

// summaryLines returns the lines of the rows headed Subtotal, and of the last rows if one is headed Total and the others Mean or the like.
// A word is a category instead where it heads two rows running or, but for Subtotal, any two.
func summaryLines(blocks []block) (lines []int) {
	const fewestRows = 3
	type summary struct {
		line int
		word string
	}
	var footer []summary
	uses, rows, afterSubtotal, running := map[string]int{}, 0, true, false
	for _, b := range blocks {
		_ = b.each(func(r *row) error { // parsing meets the same error
			isSubtotal := heading(r, subtotalWords) != ""
			if word := cmp.Or(heading(r, totalWords), heading(r, statisticWords)); word != "" {
				footer, uses[word] = append(footer, summary{r.line, word}), uses[word]+1
			} else if footer = footer[:0]; isSubtotal {
				lines = append(lines, r.line)
			} else {
				rows++
			}
			running, afterSubtotal = running || afterSubtotal && isSubtotal, isSubtotal
			return nil
		})
	}
	if running || uses["total"] > 1 {
		lines = nil
	}
	footer = slices.DeleteFunc(footer, func(s summary) bool { return uses[s.word] > 1 })
	if slices.ContainsFunc(footer, func(s summary) bool { return slices.Contains(totalWords, s.word) }) {
		for _, s := range footer {
			lines = append(lines, s.line)
		}
	}
	if rows < fewestRows {
		return nil
	}
	return lines
}

// heading returns the one of some words that is the first cell of a row with numbers, or "".
func heading(r *row, words []string) string {
	cell := strings.TrimSuffix(r.firstFilled(), ":")
	k := slices.IndexFunc(words, func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, cell) })
	if k < 0 || !slices.ContainsFunc(r.trimmed().texts, isNumber) {
		return ""
	}
	return words[k]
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
