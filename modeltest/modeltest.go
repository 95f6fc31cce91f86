// Package modeltest checks that an estimator keeps the contracts of package
// model. Every built-in estimator passes it, and it serves equally for your own.
package modeltest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A Dependence is something that may change an estimator's results by design.
// Combine several with |.
type Dependence uint

// The dependences.
const (
	// RowOrder suits a learner that takes the rows one by one.
	RowOrder Dependence = 1 << iota
	// Chance suits an estimator that draws folds or samples from a seed. The
	// same data must still give the same bits.
	Chance
	// Units suits settings that are written in the data's units, such as a
	// kernel's width, and kernels that are used on unscaled columns.
	Units
	// Origin suits a kernel that a shift of the columns changes, such as x·y.
	Origin
	// ClassNames suits settings that name a class.
	ClassNames
)

// Options says what to check an estimator on, and what to expect of it. The zero value asks the most.
type Options struct {
	// Data is split into rows to fit and rows to predict. It needs at least 20
	// rows. Nil stands for generated rows of four numeric columns, with the
	// classes a and b and then a, b and c for a classifier.
	Data *data.Set
	// DependsOn turns off the checks that these dependences would fail.
	DependsOn Dependence
	// FillsMissing says that NaN is a missing cell, as in a pipeline, and so no error.
	FillsMissing bool
	// Tolerance is how far two fits of the same problem may differ, as a
	// share of the range of each output. It defaults to 0.005.
	Tolerance float64
}

// checks lists each promise, and the dependences that excuse it.
var checks = []struct {
	name   string
	unless Dependence
	run    func(*trial) error
}{
	{"outputs", 0, (*trial).outputs},
	{"save and load", 0, (*trial).saveAndLoad},
	{"damaged files", 0, (*trial).damagedFiles},
	{"complete settings", 0, (*trial).completeSettings},
	{"reused buffers", 0, (*trial).reusedBuffers},
	{"thread count", 0, (*trial).threadCount},
	{"batches", 0, (*trial).batches},
	{"a far row in the batch", 0, (*trial).farRowInBatch},
	{"single rows", 0, (*trial).singleRows},
	{"concurrent use", 0, (*trial).concurrentUse},
	{"cancellation", 0, (*trial).cancellation},
	{"bad training data", 0, (*trial).badTrainingData},
	{"bad rows to predict", 0, (*trial).badRowsToPredict},
	{"sparse rows", 0, (*trial).sparseRows},
	{"weight 0", 0, (*trial).weightZero},
	{"weight 2", RowOrder | Chance, (*trial).weightTwo},
	{"row order", RowOrder | Chance, (*trial).rowOrder},
	{"class names", ClassNames | Chance, (*trial).classNames},
	{"units", Units, (*trial).units},
	{"origin", Origin, (*trial).origin},
}

// Check fits e many times and returns an error that lists every promise it
// breaks. The types of its model need names from [model.Register]. Check
// changes GOMAXPROCS for a while, so do not call it from parallel tests.
//
//	if err := modeltest.Check(MyEstimator{}, modeltest.Options{}); err != nil {
//		t.Fatal(err)
//	}
func Check(e model.Estimator, options Options) error {
	options.Tolerance = cmp.Or(options.Tolerance, 0.005)
	switch {
	case e == nil:
		return errors.New("modeltest: there is no estimator")
	case options.Data != nil && (options.Data.Check() != nil || options.Data.Len() < 20):
		return errors.New("modeltest: Data must be a valid set of at least 20 rows")
	case options.Data != nil:
		return checkOn(e, options.Data, options.Data, options)
	}
	var failures []error
	classCounts := []int{0}
	if e.Task() == model.Classification {
		classCounts = []int{2, 3}
	}
	for _, classes := range classCounts {
		err := checkOn(e, generate(e.Task(), classes, fewRows), generate(e.Task(), classes, manyRows), options)
		if err != nil && classes > 0 {
			err = fmt.Errorf("with %d classes:\n%w", classes, err)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// A trial is an estimator, its fit to some rows, and that model's prediction for others.
type trial struct {
	Options
	estimator          model.Estimator
	train, test, large *data.Set
	model              model.Model
	prediction         *model.Prediction
}

func checkOn(e model.Estimator, d, large *data.Set, options Options) error {
	t := &trial{Options: options, estimator: e, large: large}
	t.train, t.test = split(d)
	settings, rows := fingerprint(e), fingerprint(t.train, t.test)
	if err := t.guarded("fit", (*trial).fit); err != nil {
		return err
	}
	var failures []error
	for _, check := range checks {
		if check.unless&options.DependsOn == 0 {
			failures = append(failures, t.guarded(check.name, check.run))
		}
	}
	if fingerprint(e) != settings {
		failures = append(failures, errors.New("inputs: fitting changed the estimator"))
	}
	if fingerprint(t.train, t.test) != rows {
		failures = append(failures, errors.New("inputs: fitting or predicting changed the data"))
	}
	return errors.Join(failures...)
}

// guarded runs a check, and names it in its error or panic.
func (t *trial) guarded(name string, check func(*trial) error) error {
	return explain(name, catch(func() error { return check(t) }))
}

func catch(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return f()
}

// explain puts the circumstances before err, unless it is nil.
func explain(circumstances string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", circumstances, err)
}
