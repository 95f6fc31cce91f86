package table

import (
	"strings"

	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/internal/par"
)

// A tally is what the first batch shows of one column.
type tally struct {
	filled         bool
	grouped        bool // some cell has both a decimal comma and a point
	kind           kind // of all its cells, or textKind if they differ or leave doubt
	points, commas int  // cells that only that decimal mark explains
}

func (t *tally) see(k kind) {
	if t.kind == undecided {
		t.kind = k
	} else if k != t.kind && k != undecided {
		t.kind = textKind
	}
}

// survey tallies each column.
func survey(blocks []block, s *spelling) ([]tally, error) {
	parts := make([][]tally, len(blocks))
	err := par.Try(len(blocks), func(k int) error {
		return blocks[k].each(func(r *row) error {
			parts[k] = extend(parts[k], len(r.texts))
			for j, cell := range r.texts {
				t := &parts[k][j]
				if _, ok := r.number(j); ok {
					t.filled = true
					t.see(numberKind)
				} else if t.kind != textKind {
					t.add(cell, s)
				}
			}
			return nil
		})
	})
	var total []tally
	for _, part := range parts {
		total = extend(total, len(part))
		for j, t := range part {
			sum := &total[j]
			sum.filled, sum.points, sum.commas = sum.filled || t.filled, sum.points+t.points, sum.commas+t.commas
			sum.grouped = sum.grouped || t.grouped
			sum.see(t.kind)
		}
	}
	return total, err
}

// extend appends zero values to a slice shorter than n.
func extend[T any](values []T, n int) []T {
	if len(values) >= n {
		return values
	}
	return append(values, make([]T, n-len(values))...)
}

func (t *tally) add(cell string, s *spelling) {
	if cell = strings.TrimSpace(cell); cell == "" {
		return
	}
	t.filled = true
	if _, ok := decimal.Parse(cell, '.'); ok {
		t.see(numberKind)
		if point := strings.IndexByte(cell, '.'); point >= 0 && (len(cell)-point != len(".234") || !mayBeThousands(cell[:point])) {
			t.points++
		}
		return
	}
	if s.missingNumber(cell) {
		return
	}
	if isTruth(cell) {
		t.see(truthKind)
		return
	}
	if _, ok := parseDate(cell, s.dates); ok {
		t.see(dateKind)
		return
	}
	_, withPoint := parseNumber(cell, '.')
	_, withComma := parseNumber(cell, ',')
	switch {
	case !withPoint && !withComma:
		t.see(textKind)
		return
	case !withComma:
		t.points++
	case !withPoint && strings.Contains(cell, ","):
		t.commas, t.grouped = t.commas+1, t.grouped || strings.Contains(cell, ".")
	}
	t.see(numberKind)
}

func mayBeThousands(digits string) bool {
	digits = strings.TrimLeft(digits, "+-")
	return len(digits) >= 1 && len(digits) <= 3 && digits[0] != '0'
}

// decimalMark returns the mark that most numeric cells call for, or 0 if none calls for any.
func decimalMark(tallies []tally) byte {
	var points, commas int
	for _, t := range tallies {
		if t.kind == numberKind {
			points, commas = points+t.points, commas+t.commas
		}
	}
	switch {
	case commas > points:
		return ','
	case points > 0:
		return '.'
	}
	return 0
}
