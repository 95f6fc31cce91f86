package data

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
)

// Days returns a time as a [Date] column holds it, in days since 1970-01-01 UTC.
func Days(t time.Time) float64 {
	const secondsPerDay = 24 * 60 * 60
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}

// FromStructs makes a set with a column for each exported field of the rows,
// which are structs or pointers to them. target names the column to predict,
// or is "" for none.
//
// A column has its field's name, unless the tag `kernfit:"name"` gives another,
// or `kernfit:"-"` leaves it out. Numbers stay numbers, strings become text,
// bools 1 and 0, and a [time.Time] a [Date]. Pointers and the Null types of
// database/sql may be missing, as is the zero time.
func FromStructs[T any](rows []T, target string) (*Set, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil, Invalid("the rows are %v, not structs", t)
	}
	var columns []*recordColumn
	all := reflect.ValueOf(rows)
	for _, f := range columnFields(t) {
		c := &recordColumn{name: f.Name, kind: kindOfType(f.Type), cell: func(i int) reflect.Value {
			row := reflect.Indirect(all.Index(i))
			if !row.IsValid() {
				return row
			}
			cell, _ := row.FieldByIndexErr(f.Index) // a field of a nil embedded struct is missing
			return cell
		}}
		columns = append(columns, c)
	}
	return fromColumns(len(rows), columns, target)
}

// columnFields returns the fields of t and of the structs that it embeds, under their columns' names.
func columnFields(t reflect.Type) (fields []reflect.StructField) {
	var leftOut []int // the latest field whose own fields, which follow it, are no columns
	for _, f := range reflect.VisibleFields(t) {
		tag := f.Tag.Get("kernfit")
		switch {
		case leftOut != nil && len(f.Index) > len(leftOut) && slices.Equal(f.Index[:len(leftOut)], leftOut):
		case tag == "-":
			leftOut = f.Index
		case f.IsExported() && (!f.Anonymous || kindOfType(f.Type) != unknownCells):
			if leftOut = f.Index; tag != "" {
				f.Name = tag
			}
			fields = append(fields, f)
		}
	}
	return fields
}

// FromMaps makes a set with a column for each key, in sorted order. Values are
// read as in [FromStructs], and a key that a row lacks is a missing cell.
func FromMaps[V any](rows []map[string]V, target string) (*Set, error) {
	keys := map[string]bool{}
	for _, row := range rows {
		for key := range row {
			keys[key] = true
		}
	}
	var columns []*recordColumn
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		columns = append(columns, &recordColumn{name: key, kind: kindOfType(reflect.TypeFor[V]()), cell: func(i int) reflect.Value {
			if cell, found := rows[i][key]; found {
				return reflect.ValueOf(cell)
			}
			return reflect.Value{}
		}})
	}
	s, err := fromColumns(len(rows), columns, target)
	if err == nil {
		s.unordered = true
	}
	return s, err
}

// A cellKind is what a Go value stands for in a column.
type cellKind string

const (
	unknownCells cellKind = ""
	numberCells  cellKind = "a number"
	dateCells    cellKind = "a time"
	truthCells   cellKind = "a bool"
	textCells    cellKind = "a string"
)

func kindOfType(t reflect.Type) cellKind {
	zero := reflect.Zero(t)
	switch {
	case t.Kind() == reflect.Pointer:
		return kindOfType(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return dateCells
	case zero.CanInt(), zero.CanUint(), zero.CanFloat(), t == reflect.TypeFor[json.Number]():
		return numberCells
	case t.Kind() == reflect.Bool:
		return truthCells
	case t.Kind() == reflect.String:
		return textCells
	case isNullable(t):
		return kindOfType(t.Field(0).Type)
	}
	return unknownCells
}

// isNullable reports whether t is shaped as [database/sql.Null] is.
func isNullable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).IsExported() &&
		t.Field(1).Name == "Valid" && t.Field(1).Type.Kind() == reflect.Bool
}

// A recordColumn is one field or key of all the rows.
type recordColumn struct {
	name    string
	kind    cellKind
	cell    func(i int) reflect.Value
	numbers []float64
	texts   []string
}

func (c *recordColumn) read(rows int) error {
	c.numbers, c.texts = slices.Repeat([]float64{math.NaN()}, rows), make([]string, rows)
	for i := range rows {
		v := present(c.cell(i))
		if !v.IsValid() {
			continue
		}
		kind := kindOfType(v.Type())
		if kind == unknownCells {
			return Invalid("row %d, column %s: a %v is no number, string, bool or time", i+1, c.name, v.Type())
		}
		if c.kind != unknownCells && kind != c.kind {
			return Invalid("row %d, column %s: %v is %s, but an earlier row has %s", i+1, c.name, v, kind, c.kind)
		}
		var err error
		c.kind = kind
		if c.numbers[i], c.texts[i], err = cellValue(v, kind); err != nil {
			return Invalid("row %d, column %s: %w", i+1, c.name, err)
		}
	}
	return nil
}

// codes returns whole numbers as labels.
func (c *recordColumn) codes() []string {
	for i, x := range c.numbers {
		if c.texts[i] == "" && !math.IsNaN(x) {
			c.texts[i] = NumberLabel(x)
		}
	}
	return c.texts
}

// present returns the value inside v, or the zero Value if it is missing.
func present(v reflect.Value) reflect.Value {
	switch {
	case v.Kind() == reflect.Pointer, v.Kind() == reflect.Interface:
		return present(v.Elem())
	case v.Kind() != reflect.Struct:
	case isNullable(v.Type()) && v.Field(1).Bool():
		return present(v.Field(0))
	case isNullable(v.Type()), v.Type() == reflect.TypeFor[time.Time]() && v.IsZero():
		return reflect.Value{}
	}
	return v
}

// cellValue returns a value as a number, or as text, or as both: a bool, or a whole number that a float64 would round.
func cellValue(v reflect.Value, kind cellKind) (x float64, text string, err error) {
	switch {
	case kind == textCells:
		return 0, v.String(), nil
	case kind == dateCells:
		t, _ := reflect.TypeAssert[time.Time](v)
		return Days(t), "", nil
	case kind == truthCells && v.Bool():
		return 1, "true", nil
	case kind == truthCells:
		return 0, "false", nil
	case v.Kind() == reflect.String:
		x, err = strconv.ParseFloat(v.String(), 64)
		return x, "", err
	}
	if x = v.Convert(reflect.TypeFor[float64]()).Float(); !v.CanFloat() && math.Abs(x) >= 1<<53 {
		text = fmt.Sprintf("%d", v.Interface())
	}
	return x, text, nil
}

func fromColumns(rows int, columns []*recordColumn, target string) (*Set, error) {
	s := &Set{}
	var numeric [][]float64
	seen := map[string]bool{}
	for _, c := range columns {
		if seen[c.name] {
			return nil, Invalid("two columns are named %s", c.name)
		}
		seen[c.name] = true
		if err := c.read(rows); err != nil {
			return nil, err
		}
		switch isTarget := c.name == target && target != ""; {
		case isTarget && (c.kind == textCells || c.kind == truthCells):
			s.Target = &Target{Name: target, Labels: c.texts}
		case isTarget && slices.ContainsFunc(c.texts, func(digits string) bool { return digits != "" }):
			s.Target = &Target{Name: target, Labels: c.codes()}
		case isTarget:
			s.Target = &Target{Name: target, Values: c.numbers}
		case c.kind == textCells:
			s.Text = append(s.Text, TextColumn{c.name, c.texts})
		default:
			kind := map[cellKind]Kind{dateCells: Date, truthCells: Indicator}[c.kind]
			s.Columns, numeric = append(s.Columns, Column{c.name, kind}), append(numeric, c.numbers)
		}
	}
	if target != "" && s.Target == nil {
		return nil, Invalid("the rows have no column %s to be the target; they have %v", target, slices.Sorted(maps.Keys(seen)))
	}
	s.X = denseOf(rows, len(numeric), func(i, j int) float64 { return numeric[j][i] })
	return s, nil
}
