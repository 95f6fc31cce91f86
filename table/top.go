package table

import (
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/decimal"
)

// top is the first rows of a file. Their lower half is taken to be data.
type top struct {
	rows     []row
	spelling *spelling
	live     int   // the number of columns that hold data
	typed    []int // the columns of numbers, dates or truth values, in which a name stands out
}

func newTop(rows []row, s *spelling) *top {
	t := &top{rows: rows, spelling: s}
	body := rows[len(rows)/2:]
	for j := range len(slices.MaxFunc(body, func(a, b row) int { return len(a.texts) - len(b.texts) }).texts) {
		var filled, values, words int
		for _, r := range body {
			cell := r.text(j)
			if cell != "" {
				filled++
			}
			if isValue(cell) {
				values++
			} else if !s.missingNumber(cell) {
				words++
			}
		}
		t.live += min(filled, 1)
		if values > words {
			t.typed = append(t.typed, j)
		}
	}
	return t
}

func isValue(cell string) bool {
	return isTruth(cell) || isNumber(cell) || isDate(cell)
}

func (t *top) candidates() []row { return t.rows[:min(len(t.rows), maxTitleRows)] }

func filledCells(r row) (n int) {
	for _, cell := range r.texts {
		n += min(len(cell), 1)
	}
	return n
}

// wide reports whether row i spans the table, as a title does not.
func (t *top) wide(i int) bool {
	r := t.rows[i]
	return 2*filledCells(r) > t.live || t.live == 2 && r.text(0) == "" && len(r.texts) == 2
}

// gapBelow reports whether a blank line follows row i.
func (t *top) gapBelow(i int) bool {
	r := t.rows[i]
	return i+1 < len(t.rows) && t.rows[i+1].line > r.line+1+strings.Count(strings.Join(r.texts, ""), "\n")
}

// rowNaming returns the first wide row that holds most of the wanted names, or −1.
// Names that are numbers could be data, so they count only if all are there.
func (t *top) rowNaming(wanted []string) int {
	names := newNameIndex(wanted)
	for i, r := range t.candidates() {
		found, words := map[int]bool{}, 0
		for _, cell := range r.texts {
			if k := names.find(cell); k != nil {
				if found[k[0]] = true; !isNumber(cell) {
					words++
				}
			}
		}
		if t.wide(i) && (2*words > len(wanted) || i == 0 && len(found) > 1 && len(found) == len(wanted)) {
			return i
		}
	}
	return -1
}

// headerRow returns the row of names, or −1 if there is none.
func (t *top) headerRow() int {
	first := t.firstOfTable()
	if len(t.typed) == 0 {
		if t.recurs(first) {
			return -1
		}
		return first
	}
	best := -1
	for i, r := range t.candidates() {
		if !t.wide(i) {
			continue
		}
		if t.namesTypedColumns(r) || i == first && t.numbersColumns(i) {
			if best < 0 || t.outranks(i, best) {
				best = i
			}
		} else if i >= first && filledCells(r) >= t.live {
			break // a row of data
		}
	}
	return best
}

// outranks reports whether row i is likelier to be the header than an earlier one, which may be a note or name groups of columns.
func (t *top) outranks(i, earlier int) bool {
	more := filledCells(t.rows[i]) - filledCells(t.rows[earlier])
	return more > 0 || more == 0 && t.gapBelow(i-1) && !t.gapBelow(i)
}

// firstOfTable returns the first row below any titles, and below any notes that a blank line sets off.
func (t *top) firstOfTable() int {
	first := 0
	for i, r := range t.candidates() {
		if i > 0 && t.gapBelow(i-1) && t.wide(i) && t.namesTypedColumns(r) && len(t.typed) > 0 && !t.namesTypedColumns(t.rows[first]) {
			return i
		}
		if first == i && i+1 < len(t.rows) && t.isTitle(i) {
			first++
		}
	}
	return first
}

// isTitle tells a title or note from a first row of data that lacks many cells.
func (t *top) isTitle(i int) bool {
	r := t.rows[i]
	if t.wide(i) {
		return filledCells(r) < t.live && len(r.texts) < len(t.rows[len(t.rows)-1].texts) && !isValue(r.firstFilled())
	}
	return len(r.texts) < t.live && !isValue(r.firstFilled()) || len(t.typed) == 0 || t.namesTypedColumns(r)
}

// typedCells counts the words and the values that r has where the data has values.
func (t *top) typedCells(r row) (words, values int) {
	for _, j := range t.typed {
		if cell := r.text(j); isValue(cell) {
			values++
		} else if !t.spelling.missingNumber(cell) {
			words++
		}
	}
	return words, values
}

func (t *top) namesTypedColumns(r row) bool {
	words, values := t.typedCells(r)
	return words > 0 && words >= values
}

// numbersColumns reports whether row i names columns by rising numbers: 0, 1, 2, or years, or wavelengths.
func (t *top) numbersColumns(i int) bool {
	// Fewer rising numbers than this are too likely in a row of data.
	const evenRun, anyRun = 4, 12
	run, even := t.rising(t.rows[i])
	if len(run) == 0 || i+1 == len(t.rows) {
		return false
	}
	if words, _ := t.typedCells(t.rows[i]); words > 0 && !t.hasFractions(i) {
		return true
	}
	if next, nextEven := t.rising(t.rows[i+1]); len(run) >= evenRun && next != nil && (nextEven || !even) {
		return false
	}
	counts := len(run) > 1 && run[0] == 0 && run[1] == 1 && (len(run) > 2 || t.live > 2 && !t.cellRecurs(i, t.live-1))
	standsOut := even && !t.hasFractions(i) && t.hasFractions(i+1)
	return len(run) >= anyRun || standsOut && (counts || len(run) >= evenRun)
}

// cellRecurs reports whether cell j of row i comes again in its column.
func (t *top) cellRecurs(i, j int) bool {
	cell := t.rows[i].text(j)
	isCopy := func(r row) bool { return len(r.texts) > 1 && slices.Equal(r.texts, t.rows[i].texts) } // as a header has in joined files
	return cell != "" && slices.ContainsFunc(t.rows[i+1:], func(r row) bool { return r.text(j) == cell && !isCopy(r) })
}

// rising returns the numbers of r if each exceeds the one before, and whether they do so evenly.
func (t *top) rising(r row) (run []float64, even bool) {
	even = true
	for _, j := range t.typed {
		x, ok := decimal.Parse(r.text(j), '.')
		if !ok {
			continue
		}
		if n := len(run); n > 0 && x <= run[n-1] {
			return nil, false
		} else if n > 1 && x-run[n-1] != run[1]-run[0] {
			even = false
		}
		run = append(run, x)
	}
	return run, even
}

// hasFractions reports whether row i has a number that is not whole.
func (t *top) hasFractions(i int) bool {
	return slices.ContainsFunc(t.typed, func(j int) bool { return strings.ContainsAny(t.rows[i].text(j), ".,") })
}

// recurs reports whether half the cells of row i come again in their columns, as categories do and names do not.
func (t *top) recurs(i int) bool {
	again := 0
	for j := range t.rows[i].texts {
		if t.cellRecurs(i, j) {
			again++
		}
	}
	return again > 0 && 2*again >= filledCells(t.rows[i])
}
