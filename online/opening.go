package online

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// An opening is the rows that a machine starts from, and what they say of its settings.
type opening struct {
	*data.Set
	kernel  kernel.Kernel // resolved
	unit    float64       // the usual k(x, x)
	classes []string      // as they first come, so that no tie depends on their names
}

// open evens the columns of a linear kernel if the model is free to: it has an intercept, and no written rate.
func open(e Estimator, k kernel.Kernel, free bool, d *data.Set) (o opening, err error) {
	if o.Set, err = usableRows(e, d); err != nil {
		return o, err
	}
	if e.Task() == model.Classification {
		if o.classes, err = classesOf(o.Set); err != nil {
			return o, err
		}
	}
	// A pass over the rows costs little more than measuring them would, so a few speak for all.
	const measuredRows, measuredCells = 128, 1 << 13
	measured := evenRows(o.Set, max(measuredRows, o.Len()*measuredCells/max(1, o.X.Stored())))
	if free {
		k = kernel.Even(k, measured)
	}
	resolve := kernel.Resolve
	if e.Task() == model.Novelty {
		resolve = kernel.ResolveForNovelty
	}
	if o.kernel, err = resolve(k, o.Set); err != nil {
		return o, err
	}
	diagonal, err := gram.Diagonal(o.kernel, measured)
	o.unit = usualSize(diagonal)
	if !(o.unit <= largest*largest) {
		return o, data.Invalid("the kernel is not finite on these rows; their values may be too large")
	}
	if o.unit = kernel.Tidy(o.unit); o.unit == 0 {
		o.unit = 1
	}
	return o, err
}

// usualSize is the mean size of some values, where a wild one, which would shrink every step, counts as a hundred medians.
func usualSize(values []float64) (mean float64) {
	for i, x := range values {
		values[i] = math.Abs(x)
	}
	sorted, most := slices.Sorted(slices.Values(values)), math.Inf(1)
	if n := len(sorted); n > 0 && sorted[n/2] > 0 && sorted[n-1] <= largest*largest {
		most = 100 * sorted[n/2]
	}
	for _, size := range values {
		mean += min(size, most) / float64(len(values))
	}
	return mean
}

// machine returns one that has learned nothing, and so gives the same bias at every row.
func (o opening) machine(settings descent, level, bias float64) (*machine, error) {
	outputs := max(1, len(o.classes))
	p := Progress{Classes: o.classes, Coefficients: make([][]float64, outputs), Scale: 1, Bias: slices.Repeat([]float64{bias}, outputs), Unit: o.unit}
	p.Level, p.Drift.Start = level, bias
	for c := 0; c < outputs && isLinear(o.kernel); c++ {
		p.Coefficients[c] = make([]float64, o.X.Width())
	}
	return newMachine(settings, sampleOf(o.Set), o.Slice(0, 0), p)
}

// learner turns the result of a start method into that of Start.
func learner[L Learner](l L, err error) (Learner, error) {
	if err != nil {
		return nil, err
	}
	return l, nil
}

func unlessFalse(setting *bool) bool { return setting == nil || *setting }
