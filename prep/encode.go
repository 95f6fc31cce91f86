package prep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// Encode is the step that every pipeline starts with; it is written only to
// change its settings. It fills missing numbers with their column's mean, gives
// each category a 0/1 column, and leaves out columns that only identify rows.
// Dates stay in days. Free text passes through, for [TFIDF] or a string kernel.
type Encode struct {
	// Keep names columns to use even if they look like identifiers or, for an alarm, times.
	Keep []string `json:"keep,omitempty"`
	// Drop names numeric columns or dates to leave out.
	Drop []string `json:"drop,omitempty"`
	// Flag names numeric columns that each get a 0/1 column, which is 1 where their cell is missing.
	Flag []string `json:"flag,omitempty"`
	// Alarms says that the model promises a rate of false alarms on later rows, so that their times are left out.
	// Density says that it is one, so that an unseen category is unlikely but not impossible. A pipeline fills both in.
	Alarms, Density bool `json:"-" spec:"-"`
	// Readers are those that will take text as it is. A pipeline fills it in.
	Readers []TextReader `json:"-" spec:"-"`
}

// Encoding is the transform of [Encode]. It takes columns by name, in any order.
type Encoding struct {
	// Input lists the columns that new rows must have.
	Input data.Schema `json:"input"`
	// Used lists the columns of Input that are features, where some unnamed ones are not.
	Used []int `json:"used,omitempty"`
	// Fill has the value of a missing cell for each numeric feature. It is nil
	// for numbered rows, which cannot have missing cells.
	Fill   []float64 `json:"fill,omitempty"`
	Ties   *Ties     `json:"ties,omitempty"`
	Extent Extent    `json:"extent,omitzero"`
	// Categories has an entry for each text column that is not free text.
	Categories []Categories `json:"categories,omitempty"`
	// Flagged lists the numeric features whose missing cells are marked in a 0/1 column, after those of the categories.
	Flagged []int `json:"flagged,omitempty"`
}

// Fit implements [Step].
func (e Encode) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	return gatherRows(ctx, e, d)
}

func (e Encode) gather(ctx context.Context, from source) (_ Transform, err error) {
	d := from.Set
	if err := e.checkNames(d); err != nil {
		return nil, err
	}
	encoding, features := &Encoding{}, new(*d)
	features.Text = nil
	for k, role := range e.textRoles(ctx, d) {
		if role != identifier {
			features.Text = append(features.Text, d.Text[k])
		}
		if role == category {
			c, err := newCategories(ctx, from, d.Text[k].Name, d.Target == nil && !e.Density)
			if err != nil {
				return nil, err
			}
			encoding.Categories = append(encoding.Categories, c)
		}
	}
	encoding.Input = features.Schema()
	if used := e.numericFeatures(ctx, d); used != nil {
		if features = selectColumns(features, used); d.Columns == nil {
			encoding.Used = used
		} else {
			encoding.Input = features.Schema()
		}
	}
	if features.X.Width() == 0 && features.Text == nil {
		return nil, data.Invalid("every input column is empty or looks like an identifier; name those to use in encode(keep=…)")
	}
	if d.Numbering == data.Fixed && (!d.X.IsHollow() || d.CheckFinite() != nil) { // the means take a number for each column
		encoding.Fill, err = from.after(features, &Encoding{Input: encoding.Input, Used: encoding.Used}).means(ctx)
	}
	if d.Target == nil && encoding.Fill != nil && !d.Encoded {
		encoding.Ties = findTies(features)
	}
	for j := 0; j < features.X.Width() && len(e.Flag) > 0 && !d.Encoded; j++ {
		if slices.Contains(e.Flag, features.ColumnName(j)) {
			encoding.Flagged = append(encoding.Flagged, j)
		}
	}
	if encoding.Extent = extentOf(features); from.shards == nil { // a sample does not show that
		noticeConstants(ctx, features)
	}
	return encoding, err
}

func (e Encode) checkNames(d *data.Set) error {
	numeric := func(name string) bool {
		return slices.ContainsFunc(columnsOf(d), func(c data.Column) bool { return c.Name == name })
	}
	if d.Encoded { // an earlier encoding has kept and flagged, or not
		for _, name := range e.Flag {
			if numeric(name) && !numeric(flagOf(name).Name) {
				return data.Invalid("encode: the missing cells of %s have been filled already; put encode(flag=…) first in the whole spec", name)
			}
		}
		e.Keep, e.Flag = nil, nil
	}
	for _, name := range e.Keep {
		if !slices.Contains(d.Schema().Text, name) && !numeric(name) {
			return data.Invalid("encode: keep names %s, but the data has no such column", name)
		}
	}
	for _, name := range slices.Concat(e.Drop, e.Flag) {
		if !numeric(name) {
			return data.Invalid("encode: the data has no column of numbers or dates named %s, to drop or to flag", name)
		}
	}
	return nil
}

func selectColumns(d *data.Set, from []int) *data.Set {
	all, columns := columnsOf(d), make([]data.Column, len(from))
	for k, j := range from {
		columns[k] = all[j]
	}
	return withFeatures(d, d.X.Select(from), columns)
}

// noticeConstants names the columns of dense data whose cells, where present, are all alike.
func noticeConstants(ctx context.Context, d *data.Set) {
	if d.X.IsSparse() || d.Len() < 2 {
		return
	}
	first := slices.Clone(d.X.Row(0).Values)
	constant := data.Positions[int](0, len(first))
	for i := 1; i < d.Len() && len(constant) > 0; i++ {
		row := d.X.Row(i).Values
		constant = slices.DeleteFunc(constant, func(j int) bool {
			if math.IsNaN(first[j]) {
				first[j] = row[j]
			}
			return !data.OnlyRounding(math.Abs(row[j]-first[j]), first[j]) && !math.IsNaN(row[j])
		})
	}
	names := make([]string, len(constant))
	for k, j := range constant {
		names[k] = d.ColumnName(j)
	}
	if len(names) > 0 {
		job.Notice(ctx, "constant in the training rows: %s", list(names))
	}
}

// numeric returns the number of features that were numbers from the start.
func (e *Encoding) numeric() int { return cmp.Or(len(e.Used), e.Input.Width) }

// Apply implements [Transform]. Clean numeric rows are not copied.
func (e *Encoding) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	d, err := e.Input.Align(d)
	if err != nil {
		return nil, err
	}
	if len(e.Used) > 0 {
		d = selectColumns(d, e.Used)
	}
	if d, err = unmark(d, e.Input.Sentinels()); err != nil {
		return nil, err
	}
	e.Extent.noticeStrays(ctx, d, e.Fill)
	holed := d
	if d, err = fillMissing(d, e.Fill, e.Ties); err != nil {
		return nil, err
	}
	d = new(*d)
	if d.Encoded = true; len(e.Categories)+len(e.Flagged) == 0 {
		return d, nil
	}
	if len(e.Used) == 0 {
		d = resized(d, e.Input.Width)
	}
	if d, err = encodeCategories(ctx, d, e.Categories); err != nil || len(e.Flagged) == 0 {
		return d, err
	}
	return flagMissing(d, holed.X, e.Flagged)
}

// Check implements [model.Checker].
func (e *Encoding) Check() error {
	width := e.Input.Width
	if width < 0 || e.Input.Columns != nil && len(e.Input.Columns) != width {
		return data.Invalid("the encoding names %d of %d columns", len(e.Input.Columns), width)
	}
	if !ascendingBelow(e.Used, width) || !ascendingBelow(e.Flagged, e.numeric()) {
		return data.Invalid("the encoding's columns are out of order or not below %d", width)
	}
	if t := e.Ties; t != nil && (t.Residuals == nil || t.Residuals.Width() != len(e.Fill) || len(t.Mean) != len(e.Fill) || len(t.Spread) != len(e.Fill)) {
		return data.Invalid("the encoding's ties do not match its columns")
	}
	if len(e.Fill) > 0 && len(e.Fill) != e.numeric() {
		return data.Invalid("the encoding has %d means for %d columns", len(e.Fill), e.numeric())
	}
	return nil
}
