package exchange

import (
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

// A foreign model is an SVM in LIBSVM's conventions, which scikit-learn shares.
type foreign struct {
	settings  model.Estimator
	expansion *model.Expansion
	input     data.Schema
	steps     []prep.Step
	scalings  []prep.Transform

	classes  []string // in the model's own order
	class    []int    // of each support row, if it has one
	sigmoids []calibrate.Sigmoid
	// oneVsRest has a machine per class. scoredTies settles a tied vote as kernfit does.
	// votedLabels keeps the vote's label where there are probabilities.
	oneVsRest, scoredTies, votedLabels bool

	radius float64 // of a regressor's intervals, if it has them
}

// native returns the same model in kernfit's own parts.
func (f foreign) native() (*pipeline.Model, error) {
	rows, e := *f.expansion.Rows, f.expansion
	rows.Columns, rows.Lines, rows.Source = f.input.Columns, nil, ""
	f.expansion = &model.Expansion{Kernel: e.Kernel, Rows: &rows, Coefficients: e.Coefficients, Bias: e.Bias}
	var (
		inner model.Model
		err   error
	)
	switch f.settings.Task() {
	case model.Classification:
		inner, err = f.classifier()
	case model.Novelty:
		inner = &svm.Detector{Machines: f.machines()}
	default:
		if inner = (&svm.Regressor{Machines: f.machines()}); f.radius > 0 {
			inner = &calibrate.Model{Settings: calibrate.Calibrate{Base: f.settings, Coverage: calibrate.DefaultCoverage}, Base: inner, Radius: f.radius}
		}
	}
	if err != nil {
		return nil, err
	}
	m := &pipeline.Model{Steps: f.steps, Transforms: append([]prep.Transform{&prep.Encoding{Input: f.input}}, f.scalings...), Inner: inner}
	return m, checkAll(m)
}

func (f foreign) machines() svm.Machines {
	n := f.expansion.Outputs()
	unknown := make([]float64, n)
	return svm.Machines{Settings: f.settings, Expansion: f.expansion, Objectives: unknown, Gaps: unknown, Widths: unknown, Steps: make([]int, n)}
}

func (f foreign) classifier() (_ model.Model, err error) {
	sorted := slices.Clone(f.classes)
	data.SortClasses(sorted)
	if f.class != nil {
		f.expansion.Rows.Target = &data.Target{Name: f.input.Target}
		for _, c := range f.class {
			f.expansion.Rows.Target.Labels = append(f.expansion.Rows.Target.Labels, f.classes[c])
		}
	}
	c, from := &svm.Classifier{Classes: sorted, OneVsRest: f.oneVsRest}, positions(sorted, f.classes)
	if f.oneVsRest {
		sources := make([]outputs.Source, len(from))
		for k, output := range from {
			sources[k] = outputs.Source{Output: output, Factor: 1}
		}
		f.settings = multiclass.OneVsRest{Base: f.settings}
		f.expansion, err = outputs.Combine(f.expansion, sources...)
	} else {
		f.expansion, f.sigmoids, err = outputs.SwapSides(f.expansion, f.sigmoids, from)
	}
	if err != nil {
		return nil, err
	}
	if c.Machines = f.machines(); len(sorted) > 2 && !f.oneVsRest && !f.scoredTies {
		c.Precedence = from
	}
	if f.sigmoids == nil {
		return c, nil
	}
	return &calibrate.Model{Settings: calibrate.Calibrate{Base: f.settings}, Base: c, Classes: sorted, Sigmoids: f.sigmoids, BaseLabels: f.votedLabels}, nil
}

// checkAll checks m and the models inside it, as loading does.
func checkAll(m model.Model) error {
	var err error
	switch m := m.(type) {
	case model.Wrapper:
		err = checkAll(m.Unwrap())
	case model.Expander:
		err = m.Support().Check()
	}
	if checker, ok := m.(model.Checker); ok && err == nil {
		err = checker.Check()
	}
	return err
}

// positions returns the position in all of each of some.
func positions[T comparable](some, all []T) []int {
	found := make([]int, len(some))
	for k, x := range some {
		found[k] = slices.Index(all, x)
	}
	return found
}
