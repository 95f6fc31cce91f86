// Package spec turns one line of text into an estimator, and back:
//
//	standardize | svc(c={1, 10, 100}, kernel=rbf(gamma=auto))
//
// A name stands for a settings struct, and its parameters are the struct's
// json tags. The language is described in docs/spec.md.
package spec

import (
	"reflect"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/tune"
)

// Parse returns the estimator that text describes. That is a
// [pipeline.Pipeline], so that categories, missing cells, dates and text are
// encoded, or a [tune.Search] among pipelines if text holds {…} or auto. An
// error is an [*Error]. Values are checked against their ranges when fitting.
func Parse(text string) (model.Estimator, error) { return ParseSeeded(text, 0) }

// ParseSeeded is [Parse], with seed as the value of every seed that text leaves out.
func ParseSeeded(text string, seed uint64) (model.Estimator, error) {
	return read(text, builder{seed: seed}.whole)
}

// ParseKernel returns the kernel that text describes, such as rbf(gamma=0.5).
func ParseKernel(text string) (kernel.Kernel, error) {
	return read(text, func(n *node) (k kernel.Kernel, err *Error) {
		if open := n.firstOpen(); open != nil {
			return nil, mistake(open.at, "only a model's spec can search; write one value")
		}
		err = builder{}.set(reflect.ValueOf(&k).Elem(), n, "kernel")
		return k, err
	})
}

func read[T any](text string, build func(*node) (T, *Error)) (result T, _ error) {
	n, err := parse(text)
	if err == nil {
		err = checkSize(n)
	}
	if err == nil {
		var built T
		if built, err = build(n); err == nil {
			return built, nil
		}
	}
	err.Spec = text
	return result, err
}

func (b builder) whole(n *node) (model.Estimator, *Error) {
	candidates, err := b.candidates(n)
	switch {
	case err != nil:
		return nil, err
	case n.firstOpen() == nil:
		return encoding(candidates[0]), nil
	}
	return encoding(tune.Search{Candidates: candidates, Seed: b.seed}), nil
}

// encoding puts e in a pipeline. A search stays outside, so that each fold learns its own encoding.
func encoding(e model.Estimator) model.Estimator {
	switch e := e.(type) {
	case pipeline.Pipeline, auto.Recipe: // a recipe makes its own pipelines
		return e
	case tune.Search:
		for k, candidate := range e.Candidates {
			e.Candidates[k] = encoding(candidate)
		}
		return e
	}
	return pipeline.Pipeline{Estimator: e}
}
