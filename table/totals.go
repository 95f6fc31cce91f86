package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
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

// fewestTerms is the fewest numbers whose sum is known by its value alone.
const fewestTerms = 8

// withoutTotals finds totals by their arithmetic, whatever they are headed: in the first row,
// or in one of the last few. Those few, which may also give means or a source, go with them.
func (t *Table) withoutTotals(ctx context.Context) *Table {
	const longestFooter = 5
	n := t.Len()
	if t.sumsUp(0, 1, n) {
		job.Notice(ctx, "left out %s, a row of totals", t.Place(0))
		return t.subset(data.Positions[int](1, n))
	}
	for end := n - 1; end >= max(fewestTerms, n-longestFooter); end-- {
		for i := end; i < n; i++ {
			if t.sumsUp(i, 0, end) {
				job.Notice(ctx, "left out the rows from %s on, which sum up the others", t.Place(end))
				return t.subset(data.Positions[int](0, end))
			}
		}
	}
	return t
}

// sumsUp reports whether row i has the sum of some rows in at least half of its cells that could be totals.
func (t *Table) sumsUp(i, from, to int) bool {
	const rounding = 1e-3
	sums, others := 0, 0
	for j := -1; j < t.X.Width(); j++ {
		x := t.number(i, j)
		if sum, could := t.sumBelow(math.Abs(x)/3, j, from, to); could && math.Abs(x-sum) <= rounding*math.Abs(x) {
			sums++
		} else if could {
			others++
		}
	}
	return sums > 0 && sums >= others
}

// sumBelow sums column j of some rows, if none is larger than limit, which is nearly always
// plain at once. Most must also be other than 0, since a few small counts add up to another by chance.
func (t *Table) sumBelow(limit float64, j, from, to int) (sum float64, ok bool) {
	terms := 0
	for i := from; i < to && limit > 0; i++ {
		if x := t.number(i, j); math.Abs(x) > limit {
			return 0, false
		} else if math.Abs(x) > 0 {
			sum, terms = sum+x, terms+1
		}
	}
	return sum, terms >= max(fewestTerms, (to-from)/2)
}

// number returns a numeric input, or for column −1 the target if that is numeric. Otherwise it is NaN.
func (t *Table) number(i, j int) float64 {
	switch {
	case j >= 0:
		return t.X.Row(i).At(j)
	case t.Target != nil && t.Target.Values != nil:
		return t.Target.Values[i]
	}
	return math.NaN()
}
