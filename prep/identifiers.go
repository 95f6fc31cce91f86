package prep

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// A hint is what a column's name says of its content.
type hint int

const (
	noHint    hint = iota
	saysID         // an identifier, even where it repeats, as a patient's does over visits
	saysLabel      // an identifier if it differs in nearly every row
	unnamed        // the name is a stand-in, such as column3, or the X that R gives to row numbers
	saysAxis       // a measurement that is often taken at even steps
)

const (
	// fewRows is the least number of rows in which all being different is evidence of anything.
	fewRows = 8
	// fewCodes is the most values of a column such as site_id that is taken for a category.
	fewCodes = 20
)

// hintOf judges a name by its last word or, for axes, by any.
func hintOf(name string) hint {
	words := nameWords(name)
	if name == "#" || name == "№" {
		return saysLabel
	}
	if len(words) == 0 || name == "X" || len(words) == 1 && words[0] == "column" {
		return unnamed
	}
	switch words[len(words)-1] {
	case "id", "uid", "uuid", "guid", "identifier", "userid", "rowid", "mrn", "ssn", "pid":
		return saysID
	case "no", "nr", "num", "number", "index", "idx", "key", "code", "serial", "ref", "name",
		"row", "obs", "record", "case", "sample", "patient", "subject", "customer", "user", "account":
		if !slices.ContainsFunc(words, isAxis) {
			return saysLabel
		}
	}
	if words[0] == "id" {
		return saysID
	}
	if slices.ContainsFunc(words, isAxis) {
		return saysAxis
	}
	return noHint
}

func isAxis(word string) bool {
	switch strings.TrimSuffix(word, "s") {
	case "x", "y", "z", "t", "time", "timestamp", "date", "epoch", "step", "tick", "cycle", "period", "lag",
		"year", "quarter", "month", "week", "day", "hour", "minute", "second", "sec", "age",
		"position", "distance", "depth", "height", "length", "width", "size", "angle", "degree",
		"dose", "temp", "temperature", "speed", "load", "pressure", "frequency", "wavelength":
		return true
	}
	return false
}

// nameWords splits patient_id, "Patient ID" and patientId alike, and drops digits.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// namedAsID reports whether a name, with this many distinct values in so many cells, marks an identifier.
func (h hint) namedAsID(distinct, cells int) bool {
	return h == saysID && (distinct > fewCodes || 2*distinct > cells) || h == saysLabel && nearlyUnique(distinct, cells)
}

func nearlyUnique(distinct, cells int) bool { return cells >= fewRows && 10*distinct >= 9*cells }

func noticeLeftOut(ctx context.Context, name string) {
	job.Notice(ctx, "column %s looks like an identifier and is left out; to use it, start the spec with encode(keep=%q)", name, name)
}

// mayBeID reports whether a name with this many distinct values is worth a notice, though its column is used.
func (h hint) mayBeID(distinct int) bool { return h == saysID || h == saysLabel && distinct > fewCodes }

func noticeUsed(ctx context.Context, name string) {
	job.Notice(ctx, "column %s may be an identifier, but is used as an input; ignore it if it is one", name)
}

// numericFeatures lists the numeric columns that are neither empty, identifiers nor an alarm's clocks. It returns nil when that is all of them.
func (e Encode) numericFeatures(ctx context.Context, d *data.Set) []int {
	if d.Numbering != data.Fixed || d.X.IsSparse() && d.Columns == nil {
		return nil
	}
	used, seen := make([]int, 0, d.X.Width()), map[float64]struct{}{}
	clocks := e.clocks(d)
	for j := range d.X.Width() {
		switch {
		case slices.Contains(e.Drop, d.ColumnName(j)):
		case slices.Contains(clocks, j):
			job.Notice(ctx, "column %s is left out, as every later time would be novel; to use it, start the spec with encode(keep=%[1]q)", d.ColumnName(j))
		case d.Target != nil && isEmpty(d.X, j):
			job.Notice(ctx, "column %s is empty in the training rows and is left out", d.ColumnName(j))
		case d.Encoded || !e.isNumericID(ctx, d, j, seen):
			used = append(used, j)
		}
	}
	if len(used) == d.X.Width() {
		return nil
	}
	return used
}

func isEmpty(x *data.Matrix, j int) bool {
	for i := range x.Len() {
		if !math.IsNaN(x.Row(i).At(j)) {
			return false
		}
	}
	return true
}

// isNumericID takes seen as scratch space. It reads only a few cells of an ordinary column.
func (e Encode) isNumericID(ctx context.Context, d *data.Set, j int, seen map[float64]struct{}) bool {
	name := d.ColumnName(j)
	if first := d.X.Row(0).At(j); first != math.Trunc(first) && !math.IsNaN(first) ||
		d.Columns != nil && d.Columns[j].Kind != data.Number || slices.Contains(e.Keep, name) {
		return false
	}
	h, others := hintOf(name), d.X.Width()+len(d.Text)-1
	var isID, mayBe bool
	switch h {
	case saysAxis:
	case saysID, saysLabel:
		distinct, cells := countWhole(d.X, j, seen)
		mayBe = h.mayBeID(distinct) || h.namedAsID(distinct, cells)
		isID = h.namedAsID(distinct, cells) && (others > 0 || h == saysID)
	case noHint, unnamed:
		// A lone input is the axis of a curve. So, often, is a counter among unnamed columns, unless it leads several.
		mayBe = others > 0 && countsRows(d, j, seen)
		isID = mayBe && (h == noHint || j == 0 && others > 1)
	}
	if isID {
		noticeLeftOut(ctx, name)
	} else if mayBe {
		noticeUsed(ctx, name)
	}
	return isID
}

// countWhole counts the distinct values and the present cells of column j, or neither if a value has a fraction.
func countWhole(x *data.Matrix, j int, seen map[float64]struct{}) (distinct, cells int) {
	clear(seen)
	for i := range x.Len() {
		if value := x.Row(i).At(j); value == math.Trunc(value) {
			seen[value], cells = struct{}{}, cells+1
		} else if !math.IsNaN(value) {
			return 0, 0
		}
	}
	return len(seen), cells
}

// countsRows reports whether column j holds distinct whole numbers that lie too
// close together to be distinct by chance, or that follow the rows of the
// whole table, of which d may be a small part.
func countsRows(d *data.Set, j int, seen map[float64]struct{}) bool {
	const manyRows = 40 // so many draws from twice as many values all differ once in 10⁵ times
	clear(seen)
	n, first := d.Len(), d.X.Row(0).At(j)
	least, most, inStep := first, first, true
	for i := range n {
		value := d.X.Row(i).At(j)
		least, most = min(least, value), max(most, value)
		inStep = inStep && value-first == float64(d.ID(i)-d.ID(0))
		seen[value] = struct{}{}
		if value != math.Trunc(value) || len(seen) <= i || !inStep && most-least >= float64(2*n) {
			return false
		}
	}
	return n >= manyRows || n >= fewRows && (inStep || most-least < float64(n))
}

// SharedIDs names the columns that seem to identify someone who has several rows, as a patient has visits.
func SharedIDs(d *data.Set) (names []string) {
	if d.Check() != nil { // a fit will report it
		return nil
	}
	consider := func(name string, count func() (distinct, cells int)) {
		h, words := hintOf(name), nameWords(name)
		if h != saysID && (h != saysLabel || len(words) == 0 || !slices.Contains([]string{"patient", "subject", "customer", "user", "account"}, words[0])) {
			return
		}
		if distinct, cells := count(); cells >= fewRows && saysID.namedAsID(distinct, cells) && !nearlyUnique(distinct, cells) {
			names = append(names, name)
		}
	}
	for j, column := range d.Columns {
		consider(column.Name, func() (int, int) { return countWhole(d.X, j, map[float64]struct{}{}) })
	}
	for _, column := range d.Text {
		consider(column.Name, func() (int, int) { s := describe(column.Values); return s.distinct, s.cells })
	}
	return names
}
