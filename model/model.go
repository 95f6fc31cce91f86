// Package model holds the contracts between estimators, fitted models and
// their users, the kernel expansion that most models predict with, and the model file.
package model

import (
	"context"

	"github.com/kernfit/kernfit/data"
)

// An Estimator is a plain struct of settings, whose zero value works. Each
// also has a method Fit, which is Train with the model's concrete type.
type Estimator interface {
	// Task says what the fitted model predicts.
	Task() Task
	// Train fits a model to d. It changes neither the estimator nor d.
	Train(ctx context.Context, d *data.Set) (Model, error)
}

// A Model is the result of a fit. It is safe for concurrent use, and must not be changed.
type Model interface {
	// Predict returns the model's outputs for each row of d.
	Predict(ctx context.Context, d *data.Set, extras ...Extra) (*Prediction, error)
	// Estimator returns the settings with nothing left out. On the same data they give the same model.
	Estimator() Estimator
	// Summary describes the model and its fit.
	Summary() Summary
}

// A Task is a kind of learning problem.
type Task string

// The tasks.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
	Novelty        Task = "novelty"
	Density        Task = "density"
)

// Supervised reports whether the task needs a target.
func (t Task) Supervised() bool { return t == Classification || t == Regression }

// Trained turns the result of a Fit method into that of Train.
func Trained[M Model](m M, err error) (Model, error) {
	if err != nil {
		return nil, err
	}
	return m, nil
}

// A Wrapper is a model that adds steps around another.
type Wrapper interface {
	Model
	// Unwrap returns the model inside.
	Unwrap() Model
}

// As returns the outermost model of type M in the chain of wrappers from m.
func As[M any](m Model) (M, bool) {
	for {
		found, ok := m.(M)
		wrapper, wraps := m.(Wrapper)
		if ok || !wraps {
			return found, ok
		}
		m = wrapper.Unwrap()
	}
}

// A Warmer is a model that has long work to do after loading, which its first prediction would otherwise wait for.
type Warmer interface {
	Warm(ctx context.Context) error
}

// Warm does that work for the [Warmer] that m is or wraps, if there is one.
func Warm(ctx context.Context, m Model) error {
	if w, ok := As[Warmer](m); ok {
		return w.Warm(ctx)
	}
	return nil
}
