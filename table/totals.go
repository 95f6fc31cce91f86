package table

import (
	"slices"
	"strings"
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

var totalWords = []string{"total", "totals", "grand total", "sum"}
