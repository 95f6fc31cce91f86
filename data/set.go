// Package data holds the rows that models learn from and predict: numbers,
// dense or sparse, and text, with their targets, weights and column names.
package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Set is a table of rows. Only X is required. Nothing in kernfit changes a
// Set, so sets may share storage. A model keeps the names of the columns, but none of a set's other storage unless that is frozen.
type Set struct {
	// X holds the numeric columns. It has no columns when all inputs are text.
	X *Matrix `json:"x"`
	// Columns describes the columns of X. It is nil when they are known by position only.
	Columns []Column `json:"columns,omitempty"`
	// Numbering says how the source numbered columns that have no names.
	Numbering Numbering `json:"numbering,omitempty"`
	// Text holds the columns of categories, free text and sequences.
	Text []TextColumn `json:"text,omitempty"`
	// Target is what a supervised model learns to predict.
	Target *Target `json:"target,omitempty"`
	// Weights counts each row that many times. Nil counts each once.
	Weights []float64 `json:"weights,omitempty"`
	// Variances holds the known variance of the noise in each row's target. Only Gaussian processes use it.
	Variances []float64 `json:"variances,omitempty"`
	// Groups names each row's group, such as its patient. Times gives each row's
	// time. Every cross-validation, however deep inside a fit, keeps a group
	// in one fold, or predicts rows from earlier ones only.
	Groups []string  `json:"-"`
	Times  []float64 `json:"-"`
	// Prepared says that the columns are on the scales that the user wants,
	// so that no default rescales them.
	Prepared bool `json:"prepared,omitempty"`
	// Encoded says that a pipeline has chosen and filled these columns, so that one inside it does not choose again.
	Encoded bool `json:"encoded,omitempty"`
	// IDs holds each row's zero-based position in the set it was first part of.
	// Nil stands for 0, 1, 2, ….
	IDs []int `json:"ids,omitempty"`
	// Source and Lines name the file and each row's line in it, for messages.
	Source string `json:"-"`
	Lines  []int  `json:"-"`
	// Header names all the columns of that file, in order, whatever became of them.
	Header []string `json:"-"`
	// Missing lists the markers of missing cells that it was read with, beyond the usual ones.
	Missing []string `json:"-"`

	// unordered says that the order of the columns means nothing, as they were the keys of maps.
	unordered bool
}

// A Column describes one numeric column.
type Column struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind,omitempty"`
}

// A Kind says what the numbers of a column stand for.
type Kind string

// The kinds of numeric column.
const (
	Number    Kind = ""          // a measurement
	Date      Kind = "date"      // days since 1970-01-01 UTC
	Indicator Kind = "indicator" // 1 for the rows of one category, else 0
	Term      Kind = "term"      // the weight of a word, or a part of one, in a text
)

// Check reports a kind that is none of these.
func (k Kind) Check() error {
	if k != Number && k != Date && k != Indicator && k != Term {
		return Invalid("there is no kind of column %.40q", k)
	}
	return nil
}

// Numbering tells a table of fixed width from rows that list their non-zero
// columns by number, as LIBSVM text does. Such rows have no width of their
// own: a model reads the columns that they lack as zero.
type Numbering string

// The numberings.
const (
	Fixed    Numbering = ""
	FromZero Numbering = "from-zero"
	FromOne  Numbering = "from-one"
)

// Check reports a numbering that is none of these.
func (n Numbering) Check() error {
	if n != Fixed && n != FromZero && n != FromOne {
		return Invalid("there is no numbering of columns %.40q", n)
	}
	return nil
}

// A TextColumn holds one string per row. The empty string is a missing cell.
type TextColumn struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// A Row is one input, as a kernel sees it.
type Row struct {
	Vector
	// Text is the cell of the first text column.
	Text string
	// ID is the row's position in the set it was first part of.
	ID int

	set *Set // nil where it has no second text column
	at  int
}

// Cell returns the row's cell in the named text column, where it is a row of a set that has several.
func (r Row) Cell(column string) (cell string, found bool) {
	for k := 0; r.set != nil && k < len(r.set.Text); k++ {
		if c := r.set.Text[k]; c.Name == column {
			return c.Values[r.at], true
		}
	}
	return "", false
}

// FromRows copies rows of equal length into a set without a target.
func FromRows(rows [][]float64) (*Set, error) {
	width := 0
	if len(rows) > 0 {
		width = len(rows[0])
	}
	values := make([]float64, 0, len(rows)*width)
	for i, row := range rows {
		if len(row) != width {
			return nil, Invalid("row %d has %d values, but row 1 has %d", i+1, len(row), width)
		}
		values = append(values, row...)
	}
	return &Set{X: &Matrix{rows: len(rows), columns: width, values: values}}, nil
}

// Len returns the number of rows.
func (s *Set) Len() int { return s.X.Len() }

// Row returns row i.
func (s *Set) Row(i int) Row {
	row := Row{Vector: s.X.Row(i), ID: s.ID(i)}
	if len(s.Text) > 0 {
		row.Text = s.Text[0].Values[i]
	}
	if len(s.Text) > 1 {
		row.set, row.at = s, i
	}
	return row
}

// ID returns the position of row i in the set it was first part of.
func (s *Set) ID(i int) int {
	if s.IDs == nil {
		return i
	}
	return s.IDs[i]
}

// Weight returns the weight of row i.
func (s *Set) Weight(i int) float64 { return weightOf(s.Weights, i) }

// TotalWeight returns the sum of the rows' weights.
func (s *Set) TotalWeight() float64 { return totalWeight(s.Weights, s.Len()) }

// WeightScale returns the power of ten nearest to the mean weight. A cost per row has to be divided by it to act as it does without weights.
func (s *Set) WeightScale() float64 {
	total := 0.0
	for _, w := range s.Weights {
		total += w / float64(len(s.Weights))
	}
	if total == 0 {
		return 1
	}
	return math.Pow10(int(math.Round(math.Log10(total))))
}

// Subset returns the given rows, in the given order. Their numbers are shared, not copied.
func (s *Set) Subset(rows []int) *Set {
	subset := *s
	subset.X, subset.IDs = s.X.Subset(rows), pickOrNumber(s.IDs, rows)
	subset.Weights, subset.Lines = pick(s.Weights, rows), pick(s.Lines, rows)
	subset.Groups, subset.Times = pick(s.Groups, rows), pick(s.Times, rows)
	subset.Variances, subset.Text = pick(s.Variances, rows), nil
	for _, column := range s.Text {
		subset.Text = append(subset.Text, TextColumn{column.Name, pick(column.Values, rows)})
	}
	if s.Target != nil {
		subset.Target = s.Target.subset(rows)
	}
	return &subset
}

// Slice returns the rows from from up to, but without, to. Their numbers are shared, not copied.
func (s *Set) Slice(from, to int) *Set { return s.Subset(Positions[int](from, to)) }

// WithX returns the same rows with other numeric columns.
func (s *Set) WithX(x *Matrix, columns []Column) *Set {
	changed := *s
	changed.X, changed.Columns = x, columns
	return &changed
}

// WithoutColumns returns the same rows without the numeric columns of some names.
func (s *Set) WithoutColumns(names []string) *Set {
	kept := slices.DeleteFunc(Positions[int](0, s.X.Width()), func(j int) bool { return slices.Contains(names, s.ColumnName(j)) })
	return s.WithX(s.X.Select(kept), pick(s.Columns, kept))
}

// WithTarget returns the same rows with another target, or with none.
func (s *Set) WithTarget(t *Target) *Set {
	changed := *s
	changed.Target = t
	return &changed
}

// IsCode reports whether numeric column j stands for a category or a term, and so has no units.
func (s *Set) IsCode(j int) bool {
	return s.Columns != nil && (s.Columns[j].Kind == Indicator || s.Columns[j].Kind == Term)
}

// Place names row i for a message: by file and line where they are known.
func (s *Set) Place(i int) string {
	place := fmt.Sprintf("row %d", s.ID(i)+1)
	if s.Lines != nil {
		place = fmt.Sprintf("line %d", s.Lines[i])
	}
	if s.Source != "" {
		return s.Source + ", " + place
	}
	return place
}

// ColumnName returns the name of numeric column j, or else its number.
func (s *Set) ColumnName(j int) string {
	switch {
	case s.Columns != nil:
		return s.Columns[j].Name
	case s.Numbering == FromZero:
		return strconv.Itoa(j)
	}
	return strconv.Itoa(j + 1)
}
