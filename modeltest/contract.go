package modeltest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

func predict(m model.Model, d *data.Set) (*model.Prediction, error) {
	return m.Predict(context.Background(), d, model.Pairwise)
}

func fitAndPredict(e model.Estimator, train, test *data.Set) (*model.Prediction, error) {
	m, err := e.Train(context.Background(), train)
	if err != nil {
		return nil, err
	}
	return predict(m, test)
}

func (t *trial) fit() (err error) {
	if t.model, err = t.estimator.Train(context.Background(), t.train); err == nil {
		t.prediction, err = predict(t.model, t.test)
	}
	return err
}

// identical compares a prediction with the trial's own.
func (t *trial) identical(p *model.Prediction, err error) error {
	if err != nil {
		return err
	}
	return compare(p, t.prediction, 0)
}

func (t *trial) outputs() error {
	p, rows := t.prediction, t.test.Len()
	for _, o := range outputsOf(p) {
		if len(o.values)%rows != 0 {
			return fmt.Errorf("%s has %d values for %d rows", o.name, len(o.values), rows)
		}
		if slices.ContainsFunc(o.values, math.IsNaN) {
			return fmt.Errorf("%s holds NaN", o.name)
		}
	}
	switch task := t.estimator.Task(); {
	case p.Rows != rows:
		return fmt.Errorf("Rows is %d for %d rows", p.Rows, rows) //nolint:staticcheck // a field's name
	case task == model.Regression && len(p.Value) < rows, task == model.Novelty && len(p.Novel) != rows,
		task == model.Classification && len(p.Class) != rows, task == model.Density && len(p.LogDensity) != rows:
		return fmt.Errorf("the main output for %s is missing", task)
	case task == model.Classification:
		return t.classOutputs()
	}
	return nil
}

func (t *trial) classOutputs() error {
	p := t.prediction
	classes, _ := t.train.Target.Classes()
	if !slices.Equal(p.Classes, classes) {
		return fmt.Errorf("the classes are %q, and should be %q", p.Classes, classes)
	}
	k := len(classes)
	for i, class := range p.Class {
		switch {
		case class < 0 || class >= k:
			return fmt.Errorf("row %d has class %d of %d", i+1, class, k)
		case p.Probabilities != nil: // the label may then follow from costs
			row := p.Probabilities[i*k:][:k]
			if slices.Min(row) < 0 || math.Abs(floats.Sum(row)-1) > 1e-9 {
				return fmt.Errorf("row %d has the probabilities %v", i+1, row)
			}
		case k == 2 && p.Score != nil && p.Score[i] != 0 && (p.Score[i] > 0) != (class == 1):
			return fmt.Errorf("row %d has score %v and label %s; a positive score means the later class", i+1, p.Score[i], p.Label(i))
		case p.ClassScores != nil && p.ClassScores[i*k+class] != slices.Max(p.ClassScores[i*k:][:k]):
			return fmt.Errorf("the label of row %d does not have the largest of its ClassScores", i+1)
		}
	}
	return nil
}

func (t *trial) saveAndLoad() error {
	var first, second bytes.Buffer
	if err := model.Save(&first, t.model); err != nil {
		return err
	}
	loaded, err := model.Load(bytes.NewReader(first.Bytes()))
	if err != nil {
		return err
	}
	if err := errors.Join(t.identical(predict(loaded, t.test)), model.Save(&second, loaded)); err != nil {
		return err
	}
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		return errors.New("the loaded model saves to other bytes")
	}
	return explain("refitting the loaded settings", t.identical(fitAndPredict(loaded.Estimator(), t.train, t.test)))
}

func (t *trial) completeSettings() error {
	return t.identical(fitAndPredict(t.model.Estimator(), t.train, t.test))
}

// reusedBuffers overwrites the training rows after the fit, as a caller does who reads the next batch into them.
func (t *trial) reusedBuffers() error {
	d := reweighted(t.train.Subset(allRows(t.train)), func(int) float64 { return 1 })
	d.X = d.X.Clone()
	m, err := t.estimator.Train(context.Background(), d)
	if err != nil {
		return err
	}
	var before, after bytes.Buffer
	err = model.Save(&before, m)
	_, _, values := d.X.Arrays()
	clear(values)
	if clear(d.Weights); d.Target != nil {
		clear(d.Target.Values)
		clear(d.Target.Labels)
	}
	if err = errors.Join(err, model.Save(&after, m)); err == nil && !bytes.Equal(before.Bytes(), after.Bytes()) {
		return errors.New("the model changes with the rows that it was fitted to; it must copy what it keeps")
	}
	return err
}

func (t *trial) threadCount() error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone, err := fitAndPredict(t.estimator, t.large, t.large)
	if err != nil {
		return err
	}
	runtime.GOMAXPROCS(5)
	together, err := fitAndPredict(t.estimator, t.large, t.large)
	if err != nil {
		return err
	}
	return explain("from 1 thread to 5", compare(together, alone, 0))
}

func (t *trial) batches() error {
	for _, size := range []int{1, 7} {
		for batch := range slices.Chunk(allRows(t.test), size) {
			if err := t.sameRows(t.test.Subset(batch), batch[0], len(batch)); err != nil {
				return explain(fmt.Sprintf("in a batch of %d", len(batch)), err)
			}
		}
	}
	p, err := predict(t.model, t.test.Subset(nil))
	if err == nil && p.Rows != 0 {
		err = fmt.Errorf("the prediction has %d", p.Rows)
	}
	return explain("with no rows", err)
}

// farRowInBatch finds models that choose their arithmetic by the batch as a whole.
func (t *trial) farRowInBatch() error {
	last := t.test.Len() - 1
	return t.sameRows(mapCells(t.test, func(i, _ int, x float64) float64 {
		if i == last {
			return x + 12345.678
		}
		return x
	}), 0, last)
}

// sameRows checks the first count rows of batch, which are the test rows from first on.
func (t *trial) sameRows(batch *data.Set, first, count int) error {
	p, err := predict(t.model, batch)
	if err != nil {
		return err
	}
	wanted := outputsOf(t.prediction)
	for k, o := range outputsOf(p) {
		width := len(wanted[k].values) / t.test.Len()
		for cell, want := range wanted[k].values[first*width:][:count*width] {
			if o.values[cell] != want {
				return fmt.Errorf("%s of row %d was %v, and is now %v", o.name, first+cell/width+1, want, o.values[cell])
			}
		}
	}
	return nil
}

// concurrentUse takes a new model, whose caches are still to be filled. It finds most under the race detector.
func (t *trial) concurrentUse() error {
	m, err := t.estimator.Train(context.Background(), t.train)
	if err != nil {
		return err
	}
	var group sync.WaitGroup
	failures := make([]error, 8)
	for k := range failures {
		group.Go(func() {
			failures[k] = catch(func() error { return t.identical(predict(m, t.test)) })
		})
	}
	group.Wait()
	return cmp.Or(failures...)
}
