package table

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
)

const (
	noHeader = "none"
	// maxTitleRows is how far down a header is looked for.
	maxTitleRows = 30
	// sampleSize is the number of rows that tell a header from data.
	sampleSize = 3 * maxTitleRows
)

// A header says where the data starts and what its columns are called.
type header struct {
	names     []string // nil in a file without any
	firstLine int      // no row of data is above it
	skipped   int      // rows above the table, such as titles
}

// findHeader finds the header among the first rows. wanted are names that the caller expects in it.
func findHeader(blocks []block, option string, wanted []string, s *spelling) (header, error) {
	line, _ := strconv.Atoi(option)
	rows, err := firstRows(blocks, line)
	switch {
	case err != nil || len(rows) == 0 || option == noHeader:
		return header{}, err
	case line > 0 && rows[0].line != line:
		return header{}, data.Invalid("--header is %d, but that line is empty", line)
	case line > 0:
		return headerAt(rows, 0), nil
	}
	t := newTop(rows, s)
	if i := t.rowNaming(wanted); i >= 0 {
		return headerAt(rows, i), nil
	}
	if i := t.headerRow(); i >= 0 {
		return headerAt(rows, i), nil
	}
	i := t.firstOfTable()
	return header{firstLine: rows[i].line, skipped: i}, nil
}

func firstRows(blocks []block, fromLine int) (rows []row, err error) {
	for _, b := range blocks {
		err := b.each(func(r *row) error {
			if r.line >= fromLine {
				rows = append(rows, r.trimmed())
			}
			if len(rows) == sampleSize || len(rows) > 4 && len(rows)*len(r.texts) > blockCells {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func headerAt(rows []row, i int) header {
	names := rows[i].texts
	if len(names) > 1 && names[0] == "#" && len(rows) > i+1 && len(rows[i+1].texts) == len(names)-1 {
		names = names[1:] // NumPy writes its header as a comment
	}
	names[0] = strings.TrimPrefix(names[0], "# ")
	return header{names: names, firstLine: rows[i].line + 1, skipped: i}
}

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
	_, truth := parseTruth(cell)
	return truth || isNumber(cell) || isDate(cell)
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
func (t *top) rowNaming(wanted []string) int {
	names := newNameIndex(wanted)
	for i, r := range t.candidates() {
		found := 0
		for _, cell := range r.texts {
			// Names that are numbers could be data, unless they are all there.
			if len(names.find(cell)) > 0 && (!isNumber(cell) || len(wanted) > 2 && len(r.texts) >= len(wanted) && slices.Equal(r.texts[:len(wanted)-1], wanted[:len(wanted)-1])) {
				found++
			}
		}
		if 2*found > len(wanted) && t.wide(i) {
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
			if best < 0 || filledCells(r) > filledCells(t.rows[best]) || i == best+1 && t.gapBelow(best) && filledCells(r) == filledCells(t.rows[best]) {
				best = i
			}
		} else if i >= first && filledCells(r) >= t.live {
			break // a full row of data
		}
	}
	return best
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

// namesTypedColumns reports whether r has words where the data has values.
func (t *top) namesTypedColumns(r row) bool {
	var words, values int
	for _, j := range t.typed {
		if cell := r.text(j); isValue(cell) {
			values++
		} else if !t.spelling.missingNumber(cell) {
			words++
		}
	}
	return words > 0 && words >= values
}

// numbersColumns reports whether row i names columns by rising numbers: 0, 1, 2, or years, or wavelengths.
func (t *top) numbersColumns(i int) bool {
	// Fewer rising numbers than this are too likely in a row of data.
	const evenRun, anyRun = 4, 12
	run, even := t.rising(t.rows[i])
	for k := i + 1; k < len(t.rows); k++ {
		if other, otherEven := t.rising(t.rows[k]); len(other) > 1 && (otherEven || !even) && len(run) > 3 {
			return false
		}
	}
	counts := len(run) > 2 && even && run[0] == 0 && run[1] == 1 && t.hasFractions(i+1)
	return len(t.rows) > i+1 && (counts || even && len(run) >= evenRun && t.hasFractions(i+1) || len(run) >= anyRun)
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

// hasFractions reports whether row i differs from a row of whole numbers.
func (t *top) hasFractions(i int) bool {
	return i < len(t.rows) && slices.ContainsFunc(t.typed, func(j int) bool { return strings.ContainsAny(t.rows[i].text(j), ".,") })
}

// recurs reports whether half the cells of row i come again in their columns, as categories do and names do not.
func (t *top) recurs(i int) bool {
	again := 0
	for j, cell := range t.rows[i].texts {
		if cell != "" && slices.ContainsFunc(t.rows[i+1:], func(r row) bool { return r.text(j) == cell }) {
			again++
		}
	}
	return again > 0 && 2*again >= filledCells(t.rows[i])
}
