package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
)

// A spelling is how one file writes its values.
type spelling struct {
	mark         byte // the decimal mark, or 0 where nothing shows it
	pointInDoubt bool
	dates        string // the order of day, month and year, or "" where nothing has shown it yet
	missing      []string
	sentinels    []float64 // those of missing that are numbers, which match however they are written
}

// newSpelling takes the markers of missing cells from both the dialect and the schema, which may be nil.
func newSpelling(d Dialect, schema *data.Schema) spelling {
	s := spelling{dates: d.Dates, missing: d.Missing}
	if schema != nil {
		s.missing = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Missing, schema.Missing))))
	}
	s.sentinels = data.Schema{Missing: s.missing}.Sentinels()
	return s
}

// known returns x, or NaN if that marks a missing cell.
func (s *spelling) known(x float64) float64 {
	if slices.Contains(s.sentinels, x) {
		return math.NaN()
	}
	return x
}

// missingText reports whether a trimmed cell is missing in a column of
// categories, where words such as None and Na mean something.
func (s *spelling) missingText(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", `\N`, "?":
		return true
	}
	return slices.Contains(s.missing, cell)
}

// missingNumber reports whether a trimmed cell is missing in a column of numbers or dates.
func (s *spelling) missingNumber(cell string) bool {
	if s.missingText(cell) {
		return true
	}
	return len(cell) <= len("missing") && slices.ContainsFunc(missingNumbers, func(word string) bool {
		return len(word) == len(cell) && strings.EqualFold(word, cell)
	})
}

var missingNumbers = []string{"na", "n/a", "n.a.", "#n/a", "nan", "-nan", "nat", "null", "nil", "none", "missing", "-", "--", "–", "—", "."}

// quickNumber reads the cells that need no thought, which is nearly all.
func (s *spelling) quickNumber(cell string) (float64, bool) {
	if s.mark == 0 && s.pointInDoubt && strings.Contains(cell, ".") {
		return 0, false
	}
	x, ok := decimal.Parse(cell, cmp.Or(s.mark, '.'))
	return s.known(x), ok
}

// number reads a cell of a numeric column. A missing one is NaN.
func (s *spelling) number(cell string) (float64, error) {
	if x, ok := s.quickNumber(cell); ok {
		return x, nil
	}
	if cell = strings.TrimSpace(cell); s.missingNumber(cell) {
		return math.NaN(), nil
	}
	x, withPoint := parseNumber(cell, '.')
	y, withComma := parseNumber(cell, ',')
	switch {
	case withPoint && (s.mark == '.' || s.mark == 0 && (!withComma || x == y || !s.pointInDoubt && !strings.ContainsAny(cell, ","+currencies))):
		return s.known(x), nil
	case withComma && (s.mark == ',' || s.mark == 0 && !withPoint):
		return s.known(y), nil
	case withPoint && withComma:
		return 0, fmt.Errorf("%q may be %v or %v; give --decimal point or --decimal comma", cell, x, y)
	case withPoint || withComma:
		return 0, fmt.Errorf("%.40q is not a number where the decimal mark is %q, as it is in this file; correct it, give --decimal, or name the column in --text", cell, s.mark)
	case isInfinite(cell):
		return 0, fmt.Errorf("%.40q is not a finite number", cell)
	}
	return 0, strayError{cell, "a number"}
}

// A strayError is a cell that is not of its column's kind.
type strayError struct{ cell, kind string }

func (e strayError) Error() string { return fmt.Sprintf("%.40q is not %s", e.cell, e.kind) }

func isNumber(cell string) bool {
	_, ok := parseNumber(cell, '.')
	if !ok && strings.ContainsAny(cell, ",.") {
		_, ok = parseNumber(cell, ',')
	}
	return ok
}

func isInfinite(cell string) bool {
	x, _ := strconv.ParseFloat(cell, 64)
	return math.IsInf(x, 0)
}

const currencies = "$€£¥₹"

// parseNumber reads a number as a spreadsheet may show it: with groups of
// thousands, a currency, a percent sign, or an accountant's minus.
func parseNumber(cell string, mark byte) (float64, bool) {
	const longest = 80
	if x, ok := decimal.Parse(cell, mark); ok || cell == "" || len(cell) > longest || isLetter(cell[0]) {
		return x, ok
	}
	cell = strings.ReplaceAll(norm.NFKC.String(cell), "−", "-")
	cell, exponent := strings.Trim(cell, currencies+" "), ""
	if digits, ok := strings.CutSuffix(cell, "%"); ok {
		cell, exponent = digits, "e-2"
	}
	cell, sign := cutSign(cell)
	cell = ungroup(strings.Trim(cell, currencies+" "), mark)
	return decimal.Parse(sign+cell+exponent, mark)
}

func cutSign(cell string) (digits, sign string) {
	switch last := len(cell) - 1; {
	case last < 1:
	case cell[0] == '-' || cell[0] == '+':
		return cell[1:], cell[:1]
	case cell[last] == '-':
		return cell[:last], "-"
	case cell[0] == '(' && cell[last] == ')':
		return cell[1:last], "-"
	}
	return cell, ""
}

// ungroup removes the marks between groups of thousands, if they stand where those would.
func ungroup(cell string, mark byte) string {
	whole, _, _ := strings.Cut(cell, string(rune(mark)))
	for _, between := range []string{",", ".", " ", "'", "’"} {
		if !strings.Contains(whole, between) {
			continue
		}
		groups := strings.Split(whole, between)
		for k, group := range groups {
			lakh := len(group) == 2 && between == "," && k < len(groups)-1
			if !allDigits(group) || k == 0 && (len(group) > 3 || group[0] == '0') || k > 0 && len(group) != 3 && !lakh {
				return cell
			}
		}
		return strings.Join(groups, "") + cell[len(whole):]
	}
	return cell
}

func isTruth(cell string) bool {
	return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
}

// truth reads a cell of a column of true and false as 1, 0 or NaN.
func (s *spelling) truth(cell string) (float64, error) {
	switch cell = strings.TrimSpace(cell); {
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "yes"):
		return 1, nil
	case strings.EqualFold(cell, "false"), strings.EqualFold(cell, "no"):
		return 0, nil
	case s.missingNumber(cell):
		return math.NaN(), nil
	}
	if x, ok := parseNumber(cell, '.'); ok && (x == 0 || x == 1) {
		return x, nil
	}
	return 0, strayError{cell, "true or false"}
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}
