package data

import (
	"slices"
	"strconv"
)

// A Schema is what a model remembers of its input: the columns without the rows.
type Schema struct {
	Width     int       `json:"width"`
	Columns   []Column  `json:"columns,omitempty"`
	Numbering Numbering `json:"numbering,omitempty"`
	Text      []string  `json:"text,omitempty"`
	// Target is the name of the target column, where it had one.
	Target string `json:"target,omitempty"`
	// TargetKind is Date where that held dates.
	TargetKind Kind `json:"target_kind,omitempty"`
	// Targets has all their names, where there were several.
	Targets []string `json:"targets,omitempty"`
	// Header is the order of the columns in the training file, by which a file without names is read.
	Header []string `json:"header,omitempty"`
	// Missing lists that file's own markers of missing cells, which then hold for later files too.
	Missing []string `json:"missing,omitempty"`
}

// Schema returns the set's columns.
func (s *Set) Schema() Schema {
	schema := Schema{Width: s.X.Width(), Columns: s.Columns, Numbering: s.Numbering, Header: s.Header, Missing: s.Missing}
	for _, column := range s.Text {
		schema.Text = append(schema.Text, column.Name)
	}
	if s.Target != nil {
		schema.Target, schema.TargetKind, schema.Targets = s.Target.Name, s.Target.Kind, s.Target.Names()
	}
	return schema
}

// Inputs returns the number of columns, numeric and of text.
func (schema Schema) Inputs() int { return schema.Width + len(schema.Text) }

// Sentinels returns those markers of Missing that are numbers.
func (schema Schema) Sentinels() (numbers []float64) {
	for _, marker := range schema.Missing {
		if x, err := strconv.ParseFloat(marker, 64); err == nil {
			numbers = append(numbers, x)
		}
	}
	return numbers
}

// Names lists the numeric columns, if they have names, and then the text columns.
func (schema Schema) Names() (names []string) {
	for _, column := range schema.Columns {
		names = append(names, column.Name)
	}
	return append(names, schema.Text...)
}

// Align returns the rows of s with their columns where the schema has them.
// Where both have names, columns are matched by name, if need be through [FoldName], and extra ones dropped.
// Otherwise they are matched by position, and the widths must agree unless s
// has a [Numbering], in which case the result may be narrower or wider.
func (schema Schema) Align(s *Set) (*Set, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	aligned, err := schema.align(s)
	if err != nil {
		return schema.align(schema.respell(s))
	}
	return aligned, nil
}

func (schema Schema) align(s *Set) (*Set, error) {
	aligned := *s
	aligned.Text = nil
	for _, name := range schema.Text {
		k := slices.IndexFunc(s.Text, func(c TextColumn) bool { return c.Name == name })
		if k < 0 {
			return nil, Invalid("the data has no text column %s, which the model needs", name)
		}
		aligned.Text = append(aligned.Text, s.Text[k])
	}
	switch {
	case schema.Width == 0 && schema.Text != nil:
		aligned.X, aligned.Columns = Zeros(s.Len(), 0), nil
	case schema.Columns != nil && (s.Columns != nil || s.X.Width() == 0 && s.Text != nil):
		if slices.Equal(schema.Columns, s.Columns) {
			break
		}
		from, err := schema.positions(s)
		if err != nil {
			return nil, err
		}
		aligned.X, aligned.Columns = s.X.Select(from), schema.Columns
	case s.unordered && schema.Width > 1:
		return nil, Invalid("the model's columns have no names, and maps have no order; make the rows with FromRows or FromStructs")
	case s.Numbering == Fixed && s.X.Width() != schema.Width:
		return nil, Invalid("the data has %d columns, but the model was fitted on %d", s.X.Width(), schema.Width)
	case s.Numbering != Fixed && schema.Numbering != Fixed && s.Numbering != schema.Numbering:
		aligned.X, aligned.Numbering = renumber(s.X, schema), schema.Numbering
	}
	return &aligned, nil
}

func (schema Schema) positions(s *Set) ([]int, error) {
	position := make(map[string]int, len(s.Columns))
	for j, column := range s.Columns {
		position[column.Name] = j
	}
	from := make([]int, len(schema.Columns))
	for j, column := range schema.Columns {
		var found bool
		if from[j], found = position[column.Name]; !found && slices.Contains(s.Schema().Text, column.Name) {
			return nil, Invalid("column %s holds text, but the model needs numbers there, or for a date a time.Time", column.Name)
		} else if !found {
			return nil, Invalid("the data has no numeric column %s, which the model needs", column.Name)
		}
	}
	return from, nil
}

// renumber serves rows that use index 0 where the training rows did not, or
// the reverse. An index means the same column in both.
func renumber(x *Matrix, schema Schema) *Matrix {
	last, shift := max(x.Width(), schema.Width), 1
	if schema.Numbering == FromOne {
		shift = -1
	}
	out := &Matrix{rows: x.rows, columns: last + 1, starts: make([]int, 1, x.rows+1)}
	add := func(j int, value float64) {
		if value != 0 {
			out.index, out.values = append(out.index, int32(j)), append(out.values, value)
		}
	}
	out.index = make([]int32, 0, x.Stored())
	for i := range x.rows {
		row := x.Row(i)
		for k, value := range row.Values {
			if j := row.Column(k) + shift; j >= 0 {
				add(j, value)
			}
		}
		if shift < 0 {
			add(last, row.At(0)) // column 0 is new to the model, so it goes past its width
		}
		out.starts = append(out.starts, len(out.values))
	}
	return out
}
