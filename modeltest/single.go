package modeltest

import (
	"context"
	"fmt"
	"reflect"

	"github.com/kernfit/kernfit/model"
)

// singleRows checks a [model.RowModel]'s own way with one row against its Predict.
func (t *trial) singleRows() error {
	if model.ForRows(t.model) == nil {
		return nil
	}
	input := t.model.Summary().Input
	d, err := input.Align(t.test)
	if err != nil {
		return err
	}
	predictor, all := model.NewPredictor(t.model, model.Pairwise), &model.Prediction{}
	numbers, text := make([]float64, input.Width), make([]string, len(d.Text))
	for i := range d.Len() {
		for k, column := range d.Text {
			text[k] = column.Values[i]
		}
		p, err := predictor.Predict(context.Background(), d.X.Row(i).Dense(numbers), text...)
		if err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
		appendRow(all, p)
	}
	return compare(all, t.prediction, t.Tolerance)
}

// appendRow finds the outputs as [outputsOf] does.
func appendRow(all, p *model.Prediction) {
	all.Rows, all.Classes = all.Rows+p.Rows, p.Classes
	for _, o := range outputsOf(p) {
		field := reflect.ValueOf(all).Elem().FieldByName(o.name)
		field.Set(reflect.AppendSlice(field, reflect.ValueOf(*p).FieldByName(o.name)))
	}
}
