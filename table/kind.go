package table

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
)

// A kind says how the cells of a column are read.
type kind int

const (
	undecided kind = iota
	numberKind
	dateKind
	truthKind
	textKind
)

var columnKinds = map[kind]data.Kind{numberKind: data.Number, dateKind: data.Date, truthKind: data.Indicator}

func kindOf(column data.Kind) kind {
	for k, known := range columnKinds {
		if known == column {
			return k
		}
	}
	return numberKind
}

// reader returns the function that reads cells of a kind other than text.
func (s *spelling) reader(k kind) func(cell string) (float64, error) {
	switch k {
	case dateKind:
		return s.date
	case truthKind:
		return s.truth
	}
	return s.number
}

// Codes such as 1, 2, 3+ mix numbers and words and are categories. These bounds
// tell them from measurements with stray words, which are refused.
const (
	strayShare    = 20 // words in fewer than one cell in this many are strays
	manyValues    = 20 // more distinct values than this are measurements,
	fewStrayWords = 5  // unless there are also more distinct words than this
	kindSample    = 20_000
)

// A census counts the cells of one kind, and up to manyValues+1 distinct ones.
type census struct {
	cells    int
	distinct map[string]bool
}

func (c *census) add(cell string) {
	if c.cells++; c.distinct == nil {
		c.distinct = map[string]bool{}
	}
	if len(c.distinct) <= manyValues {
		c.distinct[cell] = true
	}
}

// classify returns the kind of a column. Cells that do not fit it are for the reading to refuse.
func (s *spelling) classify(cells []string) kind {
	var count [textKind + 1]census
	filled := 0
	for i := 0; i < len(cells); i++ {
		if cell := strings.TrimSpace(cells[i]); !s.missingNumber(cell) {
			count[kindOfCell(cell)].add(cell)
			filled++
			i += min(filled/(kindSample/2), 1) * (len(cells) / kindSample)
		}
	}
	best := numberKind
	for _, k := range []kind{dateKind, truthKind} {
		if count[k].cells > count[best].cells {
			best = k
		}
	}
	values, others := count[best], filled-count[best].cells
	switch {
	case others == 0,
		others == 1 && values.cells > 1,
		others*strayShare < filled,
		best == dateKind && others < values.cells,
		len(values.distinct) > manyValues && len(count[textKind].distinct) <= fewStrayWords,
		others < values.cells && len(count[textKind].distinct) <= fewStrayWords && hasFraction(values.distinct):
		return best
	}
	return textKind
}

func kindOfCell(cell string) kind {
	switch {
	case isTruth(cell):
		return truthKind
	case isNumber(cell):
		return numberKind
	case isDate(cell):
		return dateKind
	}
	return textKind
}

func hasFraction(numbers map[string]bool) bool {
	for number := range numbers {
		if strings.ContainsAny(number, ".,") {
			return true
		}
	}
	return false
}

// refuseUnits finds a column of measurements that all carry one unit, such as
// 12.5 kg, which would otherwise pass for categories. It returns a row of it.
func (s *spelling) refuseUnits(cells []string) (int, error) {
	var numbers census
	unit, first := "", 0
	for i, cell := range cells {
		if cell = strings.TrimSpace(cell); s.missingNumber(cell) {
			continue
		}
		_, n := decimal.Prefix(cell, max(s.mark, ','))
		if _, m := decimal.Prefix(cell, '.'); m > n {
			n = m
		}
		rest := strings.TrimSpace(cell[n:])
		if unit == "" {
			unit, first = rest, i
		}
		if n == 0 || rest == "" || rest != unit || strings.ContainsFunc(rest, unicode.IsDigit) {
			return 0, nil
		}
		numbers.add(cell[:n])
	}
	if len(numbers.distinct) > manyValues || len(numbers.distinct) > fewStrayWords && hasFraction(numbers.distinct) {
		return first, fmt.Errorf("%.40q is a number with a unit; remove %q from the cells, or name the column in --text", cells[first], unit)
	}
	return 0, nil
}
