package modeltest

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// badRows returns what neither fitting nor predicting may accept, made from d.
func (t *trial) badRows(d *data.Set) map[string]*data.Set {
	bad := map[string]*data.Set{"a nil set": nil, "a set without X": {}}
	if d.X.Width() > 0 {
		bad["an infinite cell"] = withCell(d, math.Inf(1))
		if !t.FillsMissing {
			bad["a NaN cell"] = withCell(d, math.NaN())
		}
	}
	return bad
}

func (t *trial) badTrainingData() error {
	d, task := t.train, t.estimator.Task()
	bad := t.badRows(d)
	bad["no rows"] = d.Subset(nil)
	bad["negative weights"] = reweighted(d, func(int) float64 { return -1 })
	bad["weights that are all 0"] = reweighted(d, func(int) float64 { return 0 })
	if task.Supervised() {
		bad["no target"] = d.WithTarget(nil)
		bad["too few targets"] = d.WithTarget(d.Subset([]int{0, 1, 2}).Target)
		bad["targets that are NaN"] = d.WithTarget(&data.Target{Values: slices.Repeat([]float64{math.NaN()}, d.Len())})
	}
	switch task {
	case model.Classification:
		bad["one class"] = d.Subset(rowsWhere(d, func(i int) bool { return d.Target.Label(i) == d.Target.Label(0) }))
	case model.Regression:
		bad["an infinite target"] = d.WithTarget(&data.Target{Values: append([]float64{math.Inf(1)}, d.Target.Values[1:]...)})
		bad["words as targets"] = d.WithTarget(&data.Target{Labels: slices.Repeat([]string{"a"}, d.Len())})
	default:
	}
	return refuses(bad, func(d *data.Set) error {
		_, err := t.estimator.Train(context.Background(), d)
		return err
	})
}

func (t *trial) badRowsToPredict() error {
	d := t.test
	bad := t.badRows(d)
	if width := d.X.Width(); width > 0 && d.Numbering == data.Fixed {
		bad["a column too few"] = d.WithX(data.Zeros(d.Len(), width-1), nil)
		bad["a column too many"] = d.WithX(data.Zeros(d.Len(), width+1), nil)
	}
	return refuses(bad, func(d *data.Set) error {
		_, err := predict(t.model, d)
		return err
	})
}

func refuses(bad map[string]*data.Set, use func(*data.Set) error) error {
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(bad)) {
		switch err := catch(func() error { return use(bad[name]) }); {
		case err == nil:
			failures = append(failures, errors.New("no error for "+name))
		case !errors.Is(err, data.ErrInvalid):
			failures = append(failures, explain("the error for "+name+" does not match data.ErrInvalid", err))
		}
	}
	return errors.Join(failures...)
}
