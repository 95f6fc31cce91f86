// Package online learns from one row at a time, in constant memory.
//
// [Perceptron], [NORMA] and [Alarm] are ordinary estimators, whose Fit gives an
// immutable model. Each can also Start a [Learner], which answers each new row
// and then learns from it. A learner's [Snapshot] is such a model again: it can
// be saved, and resumes to the very bits of a learner that had never stopped.
//
// Package stream adds the preparation of columns, for rows as they come from a table.
package online

import (
	"context"
	"errors"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// An Estimator can learn row by row.
type Estimator interface {
	model.Estimator
	// Check reports a setting that is out of its range.
	Check() error
	// Start returns a learner for rows like those of sample, from which it takes
	// the settings that are left out. It has not learned from them.
	Start(sample *data.Set) (Learner, error)
}

// A Learner is a model that changes. It is not safe for concurrent use.
type Learner interface {
	// Learn answers each row of d, in order, and then learns from it, unless it
	// lacks a target that is needed or has weight 0. How the rows are cut into
	// calls makes no difference. If ctx ends or the descent diverges, it returns the answers so far with the error.
	Learn(ctx context.Context, d *data.Set) ([]Answer, error)
	// Snapshot returns the model as it is now.
	Snapshot() Snapshot
}

// A Snapshot is a learner's model at one moment.
type Snapshot interface {
	model.Model
	// Resume returns a new learner that goes on from that moment.
	Resume() (Learner, error)
}

// An Answer is what a learner says of a row before learning from it.
type Answer struct {
	// Ready is false where there is no answer: too few rows have been seen, or Err is set.
	Ready bool
	// Novel marks a row whose Score for novelty is negative.
	Novel bool
	// Label is a classifier's prediction, and Value a regressor's.
	Label string
	Value float64
	// Score is as in [model.Prediction]. With more than two classes it is the lead of Label over the next best.
	Score float64
	// Err says why the row could not be used. Nothing is learned from it.
	Err error
}

// rowsPerLook is how often a learner looks at its context.
const rowsPerLook = 16

// each is Learn, given the step for one row that has passed [CheckRow].
func each(ctx context.Context, input data.Schema, d *data.Set, step func(d *data.Set, i int) (Answer, error)) ([]Answer, error) {
	d, err := input.Align(d)
	if err != nil {
		return nil, err
	}
	answers := make([]Answer, d.Len())
	for i := range answers {
		if i%rowsPerLook == 0 && ctx.Err() != nil {
			return answers[:i], ctx.Err()
		}
		if err = CheckRow(d, i, false); err == nil {
			answers[i], err = step(d, i)
		}
		if errors.Is(err, errDiverged) {
			return answers[:i], err
		}
		if err != nil {
			answers[i] = Answer{Err: err}
		}
	}
	return answers, nil
}

// largest bounds a value, so that sums of squares stay finite.
const largest = 1e100

// CheckRow reports a value in row i that no learner takes: one that is too large to square, or missing unless that is allowed.
func CheckRow(d *data.Set, i int, allowMissing bool) error {
	row := d.X.Row(i)
	for k, x := range row.Values {
		switch {
		case math.Abs(x) <= largest:
		case !math.IsNaN(x):
			return data.Invalid("%s, column %s: the value %v is beyond the limit of ±%v", d.Place(i), d.ColumnName(row.Column(k)), x, largest)
		case !allowMissing:
			return data.Invalid("%s, column %s: the value is missing", d.Place(i), d.ColumnName(row.Column(k)))
		}
	}
	if t := d.Target; t != nil && t.Labels == nil && math.Abs(t.Values[i]) > largest {
		return data.Invalid("%s: the target %v is beyond the limit of ±%v", d.Place(i), t.Values[i], largest)
	}
	return nil
}

// Pass has l learn from each row of d in order, and stops at a row that it cannot use, unless only its target is wild.
func Pass(ctx context.Context, l Learner, d *data.Set) error {
	const batch = 4096 // bounds the memory of the answers
	for from := 0; from < d.Len(); from += batch {
		answers, err := l.Learn(ctx, d.Slice(from, min(from+batch, d.Len())))
		if err != nil {
			return err
		}
		for _, a := range answers {
			if errors.Is(a.Err, errWild) {
				job.Notice(ctx, "%v", a.Err)
			} else if a.Err != nil {
				return a.Err
			}
		}
	}
	return nil
}

// usableRows returns the rows that an estimator starts from or fits.
func usableRows(e Estimator, d *data.Set) (*data.Set, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	d, err := d.ForTraining(e.Task().Supervised())
	if err != nil {
		return nil, err
	}
	return d, d.CheckFinite()
}

// MaxBudget is the most rows that a learner may keep.
const MaxBudget = 1 << 20

func checkBudget(name string, budget, least int) error {
	if budget != 0 && (budget < least || budget > MaxBudget) {
		return data.Invalid("%s: budget is %d; it must be from %d to %d", name, budget, least, MaxBudget)
	}
	return nil
}

func init() {
	model.Define("perceptron", Perceptron{}, "online classifier that adds a term at each mistake")
	model.Define("norma", NORMA{}, "online gradient descent for classes, numbers or novelty, as its loss says")
	model.Define("alarm", Alarm{}, "online novelty detector that follows drift and holds a false-alarm rate")

	model.Register("online.likeness", likeness{})
	model.Register("online.model", &Model{})
	model.Register("online.watch", &Watch{})
}
