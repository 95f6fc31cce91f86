package table

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/internal/par"
)

// A tally is what the first batch shows of one column.
type tally struct {
	filled         bool
	grouped        bool // some cell has both a decimal comma and a point
	kind           kind // of all its cells, or textKind if they differ or leave doubt
	points, commas int  // cells that only that decimal mark explains
	// Cells such as 974 suggest that those such as 1.234 beside them are over a thousand.
	hundreds, thousands int
	// afterMonth has a bit for each number in cells such as Jan-15, with one for all above 31.
	afterMonth uint64
	// currency is the first sign of one, on line priced. clash is the first line with another.
	currency      rune
	priced, clash int
}

func (t *tally) see(k kind) {
	if t.kind == undecided {
		t.kind = k
	} else if k != t.kind && k != undecided {
		t.kind = textKind
	}
}

func (t *tally) seeCurrency(sign rune, line int) {
	if t.currency == 0 {
		t.currency, t.priced = sign, line
	} else if sign != t.currency {
		t.clash = cmp.Or(t.clash, line)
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
					t.add(cell, r.line, s)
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
			sum.hundreds, sum.thousands = sum.hundreds+t.hundreds, sum.thousands+t.thousands
			sum.afterMonth |= t.afterMonth
			sum.see(t.kind)
			sum.seeCurrency(t.currency, t.priced)
			sum.clash = cmp.Or(sum.clash, t.clash)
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

func (t *tally) add(cell string, line int, s *spelling) {
	if cell = strings.TrimSpace(cell); cell == "" {
		return
	}
	t.filled = true
	if _, ok := decimal.Parse(cell, '.'); ok {
		t.see(numberKind)
		switch point := strings.IndexByte(cell, '.'); {
		case point < 0 && len(cell) == 3 && cell[0] > '0':
			t.hundreds++
		case point < 0:
		case len(cell)-point == len(".234") && mayBeThousands(cell[:point]):
			t.thousands++
		default:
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
		if t.see(dateKind); isShortMonth(cell) {
			number, _ := strconv.Atoi(cell[len("Jan-"):])
			t.afterMonth |= 1 << min(number, 32)
		}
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
	if at := strings.IndexAny(cell, currencies); at >= 0 {
		sign, _ := utf8.DecodeRuneInString(cell[at:])
		t.seeCurrency(sign, line)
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
