package smooth

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// trainingRows returns the rows of positive weight, which must be finite numbers. So must a regression's target.
func trainingRows(ctx context.Context, d *data.Set, task model.Task) (*data.Set, error) {
	if _, err := simd.Current(); err != nil {
		return nil, data.Invalid("%w", err)
	}
	d, err := d.ForTraining(task.Supervised())
	switch {
	case err != nil:
		return nil, err
	case len(d.Text) > 0:
		return nil, data.Invalid("column %s holds text, and smoothing takes numbers; encode it first, as a pipeline does", d.Text[0].Name)
	case task == model.Regression && d.Target.Labels != nil:
		return nil, data.Invalid("the target %s holds text, and regression needs numbers; to classify, use bayes(kde)", d.Target.Name)
	}
	if err := checkMemory(ctx, d.Len(), d.X.Width()); err != nil {
		return nil, err
	}
	if err := d.CheckFinite(); err != nil {
		return nil, err
	}
	return d, ctx.Err()
}

// checkMemory allows for a dense table and its sorted copy.
func checkMemory(ctx context.Context, rows, columns int) error {
	if need := 16 * float64(rows) * float64(columns); need > float64(job.Memory(ctx)) {
		return data.Invalid("%d rows of %d numbers take %.0f MB, more than the memory budget; raise it, or use fewer", rows, columns, need/(1<<20))
	}
	return nil
}

// bare returns the parts of d that a model needs. Their numbers are shared.
func bare(d *data.Set) *data.Set {
	return &data.Set{X: d.X, Columns: d.Columns, Numbering: d.Numbering, Target: d.Target, Weights: d.Weights}
}

// kept returns a copy of those parts, for a model to keep.
func kept(d *data.Set) *data.Set {
	d = bare(d)
	if d.X, d.Weights = d.X.Keep(), slices.Clone(d.Weights); d.Target != nil {
		d.Target = new(*d.Target)
		d.Target.Values = slices.Clone(d.Target.Values)
	}
	return d
}

// checkKept reports rows that [kept] cannot have returned for the task.
func checkKept(rows *data.Set, task model.Task) error {
	if err := rows.Check(); err != nil {
		return err
	}
	if rows.Len() == 0 || rows.X.Width() == 0 || len(rows.Text) > 0 || slices.Contains(rows.Weights, 0) {
		return data.Invalid("the model has no rows of numbers, or some without weight")
	}
	if t := rows.Target; task == model.Regression && (t == nil || t.Labels != nil || !simd.Finite(t.Values)) {
		return data.Invalid("the model's rows lack their targets")
	}
	return nil
}

func isCategory(columns []data.Column, j int) bool {
	return columns != nil && columns[j].Kind == data.Indicator
}

func summaryOf(rows *data.Set) model.Summary {
	return model.Summary{Rows: rows.Len(), Input: rows.Schema()}
}

// dense wraps values that fill whole rows.
func dense(values []float64, width int) *data.Matrix {
	x, _ := data.NewDense(len(values)/width, width, values) // the shape is right by construction
	return x
}

// cells returns column j of x, which must not be changed.
func cells(x *data.Matrix, j int) []float64 {
	if x.Width() == 1 && x.Flat() != nil {
		return x.Flat()
	}
	values := simd.Make[float64](x.Len())
	for i := range values {
		values[i] = x.Row(i).At(j)
	}
	return values
}

// eachRow visits some rows of x as so many cells each, which must not be changed.
func eachRow(x *data.Matrix, from, to, width int, visit func(i int, cells []float64)) {
	flat, buffer := x.Flat(), make([]float64, width)
	for i := from; i < to; i++ {
		if flat != nil && x.Width() == width {
			visit(i, flat[i*width:][:width])
		} else {
			visit(i, x.Row(i).Dense(buffer))
		}
	}
}

// withTargetColumn returns the rows with their target as one more column.
func withTargetColumn(d *data.Set) *data.Set {
	width := d.X.Width()
	values := make([]float64, 0, d.Len()*(width+1))
	for i, buffer := 0, make([]float64, width); i < d.Len(); i++ {
		values = append(append(values, d.X.Row(i).Dense(buffer)...), d.Target.Values[i])
	}
	columns := make([]data.Column, width, width+1)
	for j := range columns {
		columns[j].Name = d.ColumnName(j)
	}
	joint := d.WithX(dense(values, width+1), append(columns, data.Column{Name: "of the target"}))
	joint.Target = nil
	return joint
}

// perColumn returns a setting that has one value for all columns, or one for each, with one for each.
func perColumn[T any](name string, values []T, width int) ([]T, error) {
	switch len(values) {
	case width:
		return slices.Clone(values), nil
	case 1:
		return slices.Repeat(values, width), nil
	}
	return nil, data.Invalid("%s has %d values for %d columns; give one for all, or one for each", name, len(values), width)
}
