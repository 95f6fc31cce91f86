package multiclass

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// MaxClasses is the most classes that a classifier takes.
const MaxClasses = 1000

// fewValues is the most numbers with fractions that may be classes though they hardly repeat.
const fewValues = 10

// Classes returns the classes of a training set and the class of each row. There must be from 2 to [MaxClasses].
func Classes(d *data.Set) (names []string, class []int, err error) {
	if d == nil || d.Target == nil {
		return nil, nil, data.Invalid("the data has no target, and a classifier needs one")
	}
	names, class = d.Target.Classes()
	switch {
	case len(names) == 1:
		err = data.Invalid("every row has the class %s; a classifier needs at least two classes", names[0])
	case len(names) > MaxClasses:
		err = data.Invalid("the target has %d different values, and a classifier takes at most %d classes; to predict a number, use a regressor such as svr", len(names), MaxClasses)
	case len(names) > fewValues && 2*len(names) > d.Len() && slices.ContainsFunc(d.Target.Values, func(y float64) bool { return y != math.Trunc(y) }):
		err = data.Invalid("the target holds measurements, %d different ones in %d rows, and no classes; to predict a number, use a regressor such as svr", len(names), d.Len())
	}
	return names, class, err
}

// OneVsRest fits Base once for each class against all others, and predicts the
// class with the largest score. It has fewer machines than one-vs-one, but each
// sees all rows. With two classes it is Base itself.
type OneVsRest struct {
	Base model.Estimator `json:"base"`
}

// A Sharer is a classifier that can fit all the machines of [OneVsRest] at once, sharing their work.
type Sharer interface {
	// TrainOneVsRest returns a model whose Estimator is a OneVsRest.
	TrainOneVsRest(ctx context.Context, d *data.Set) (model.Model, error)
}

// Task implements [model.Estimator].
func (OneVsRest) Task() model.Task { return model.Classification }

// Train implements [model.Estimator]. The model is Base's own kind if that is a [Sharer], and otherwise an [*Ensemble].
func (o OneVsRest) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	if o.Base == nil || o.Base.Task() != model.Classification {
		return nil, data.Invalid("ovr needs a classifier inside it, as in ovr(svc)")
	}
	if sharer, ok := o.Base.(Sharer); ok {
		return sharer.TrainOneVsRest(ctx, d)
	}
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	names, class, err := Classes(d)
	if err != nil {
		return nil, err
	}
	if len(names) == 2 {
		return o.Base.Train(ctx, d)
	}
	e := &Ensemble{Settings: o, Classes: names, Members: make([]model.Model, len(names))}
	step := job.Steps(ctx, "classes", len(names))
	err = par.Try(len(names), func(c int) (err error) {
		defer step()
		target := &data.Target{Name: d.Target.Name, Values: make([]float64, d.Len())}
		for i := range class {
			if class[i] == c {
				target.Values[i] = 1
			}
		}
		if e.Members[c], err = o.Base.Train(job.Quiet(ctx), d.WithTarget(target)); err != nil {
			return fmt.Errorf("class %s against the rest: %w", names[c], err)
		}
		return nil
	})
	return model.Trained(e, err)
}

// An Ensemble has a two-class model for each class, whose later class is that one.
type Ensemble struct {
	Settings OneVsRest     `json:"settings"`
	Classes  []string      `json:"classes"`
	Members  []model.Model `json:"members"`
}

func init() {
	model.Define("ovr", OneVsRest{}, "one classifier per class, against the rest")
	model.Register("multiclass.ensemble", &Ensemble{})
}

// Check implements [model.Checker].
func (e *Ensemble) Check() error {
	if len(e.Members) != len(e.Classes) || len(e.Members) < 2 {
		return data.Invalid("there are %d models for %d classes", len(e.Members), len(e.Classes))
	}
	for _, m := range e.Members {
		if m == nil || len(m.Summary().Classes) != 2 {
			return data.Invalid("a class has no two-class model")
		}
	}
	return nil
}

// Predict implements [model.Model]. A class's score is its model's probability, if it has one, or else its score.
func (e *Ensemble) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	p := e.newPrediction(d.Len())
	for c, m := range e.Members {
		member, err := m.Predict(ctx, d)
		if err != nil {
			return nil, err
		}
		if !takeScores(p, c, member) {
			return nil, data.Invalid("ovr needs a classifier that gives scores or probabilities")
		}
	}
	return labelBest(p), nil
}

// ForRows implements [model.RowModel].
func (e *Ensemble) ForRows(...model.Extra) model.RowFunc {
	p, members := e.newPrediction(1), make([]model.RowFunc, len(e.Members))
	for c, m := range e.Members {
		if members[c] = model.ForRows(m); members[c] == nil {
			return nil
		}
	}
	return func(x data.Vector, text []string) *model.Prediction {
		for c, predict := range members {
			if member := predict(x, text); member == nil || !takeScores(p, c, member) {
				return nil
			}
		}
		return labelBest(p)
	}
}

func (e *Ensemble) newPrediction(n int) *model.Prediction {
	return &model.Prediction{Rows: n, Classes: e.Classes, Class: make([]int, n), ClassScores: make([]float64, n*len(e.Classes))}
}

// takeScores sets the scores of class c from its member's prediction, and reports whether that has any.
func takeScores(p *model.Prediction, c int, member *model.Prediction) bool {
	for i := range p.Rows {
		switch score := &p.ClassScores[i*len(p.Classes)+c]; {
		case member.Probabilities != nil:
			*score = member.Probabilities[2*i+1]
		case member.Score != nil:
			*score = member.Score[i]
		default:
			return false
		}
	}
	return true
}

func labelBest(p *model.Prediction) *model.Prediction {
	for i, k := 0, len(p.Classes); i < p.Rows; i++ {
		p.Class[i] = Best(p.ClassScores[i*k : (i+1)*k])
	}
	return p
}

// Estimator implements [model.Model]. Defaults that differ between the classes stay left out.
func (e *Ensemble) Estimator() model.Estimator {
	first := e.Members[0].Estimator()
	for _, m := range e.Members[1:] {
		if !reflect.DeepEqual(m.Estimator(), first) {
			return e.Settings
		}
	}
	return OneVsRest{Base: first}
}

// Summary implements [model.Model]. A row counts as a support vector once for each model that keeps it.
func (e *Ensemble) Summary() model.Summary {
	first := e.Members[0].Summary()
	s := model.Summary{Rows: first.Rows, Input: first.Input, Classes: e.Classes}
	for _, m := range e.Members {
		s.SupportVectors += m.Summary().SupportVectors
	}
	return s
}
