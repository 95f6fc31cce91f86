package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

const (
	noiseName = "noise"
	// leastNoise is the least share of the variance of the targets that is put down to noise.
	leastNoise = 1e-10
)

// A gaussian is the likelihood of targets that are the function plus normal noise.
type gaussian struct {
	// origin is subtracted from the targets. It is the prior mean if fixed is set, and otherwise only saves digits.
	origin float64
	fixed  bool
	// variance is the targets' own, and moment their mean square about origin. Neither is 0.
	variance, moment float64
	// known is the mean of the rows' own noise variances, and quietest the least of them.
	known, quietest float64
}

// newGaussian describes the targets of d, whose prior mean is level, or unknown for nil.
func newGaussian(d *data.Set, level *float64) (gaussian, error) {
	const widest = 1e120 // leaves room for the parameters' ranges, and to square them
	if d.Target.Labels != nil {
		return gaussian{}, data.Invalid("the target %s holds text, and this model predicts a number; gpc predicts classes", d.Target.Name)
	}
	y, err := data.NewDense(d.Len(), 1, d.Target.Values)
	if err != nil {
		return gaussian{}, err
	}
	mean, variance := y.Moments(d.Weights)
	g := gaussian{origin: mean[0], fixed: level != nil}
	if g.fixed {
		g.origin = *level
	}
	if d.Variances != nil {
		g.known, g.quietest = stat.Mean(d.Variances, d.Weights), slices.Min(d.Variances)
	}
	g.variance = cmp.Or(variance[0], g.known, mean[0]*mean[0], 1)
	gap := mean[0] - g.origin
	g.moment = g.variance + gap*gap
	if !(g.moment < widest && g.variance > 1/widest) || d.Target.VariesBelow(1/widest) {
		return g, data.Invalid("the target's values are too large or too small to compute with; scale them by a constant")
	}
	return g, nil
}

// noise describes the common noise variance, which is learned unless it is written.
func (g gaussian) noise(written *float64) (kernel.Parameter, error) {
	if written == nil {
		return kernel.Parameter{Name: noiseName, Value: g.variance / 10, Positive: true, Low: g.variance * leastNoise, High: g.moment * 1e6}, nil
	}
	if !(*written >= 0) || math.IsInf(*written, 1) {
		return kernel.Parameter{}, data.Invalid("noise is %v; it is a variance, so it must be finite and not negative", *written)
	}
	return kernel.Parameter{Name: noiseName, Value: *written, Fixed: true}, nil
}

// floor raises the common noise until no row's is 0, for the methods that divide by it.
func (g gaussian) floor(noise float64) float64 { return max(noise, leastNoise*g.variance-g.quietest) }

func (g gaussian) resolution(p prior) float64 { return p.noise + g.known }

// residuals returns the targets less the origin.
func (g gaussian) residuals(d *data.Set) []float64 {
	r := make([]float64, d.Len())
	for i, y := range d.Target.Values {
		r[i] = y - g.origin
	}
	return r
}

// measurementNoise is the variance of one measurement at row i.
func measurementNoise(d *data.Set, i int, common float64) float64 {
	if d.Variances == nil {
		return common
	}
	return common + d.Variances[i]
}

// rowNoise returns the noise variance of each row. One of weight w is the mean of w measurements.
func rowNoise(d *data.Set, common float64) []float64 {
	noise := make([]float64, d.Len())
	for i := range noise {
		noise[i] = measurementNoise(d, i, common) / d.Weight(i)
	}
	return noise
}
