package gp

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"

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
	// known is the mean of the rows' own noise variances.
	known float64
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
		g.known = stat.Mean(d.Variances, d.Weights)
	}
	g.variance = cmp.Or(variance[0], g.known, mean[0]*mean[0], 1)
	g.moment = g.variance + math.Pow(mean[0]-g.origin, 2)
	if !(g.moment < widest && g.variance > 1/widest) {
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

// A tally holds, for each row, how many measurements it counts as beyond the one that the matrix holds.
type tally []float64

// countedTally takes each row's weight at its word.
func countedTally(d *data.Set) tally {
	t := make(tally, len(d.Weights))
	for i, w := range d.Weights {
		t[i] = w - 1
	}
	return t
}

// learningTally counts as one the rows at an input whose targets agree exactly.
// They are copies, and as measurements they would prove that there is no noise at all.
func learningTally(d *data.Set) tally {
	first, mixed, t := map[uint64]int{}, map[int]bool{}, make(tally, d.Len())
	leader, seed := make([]int, d.Len()), maphash.MakeSeed()
	for i := range leader {
		key := hashInput(seed, d, i)
		if _, seen := first[key]; !seen {
			first[key] = i
		}
		if leader[i] = first[key]; d.Target.Values[i] != d.Target.Values[leader[i]] {
			mixed[leader[i]] = true
		}
	}
	for i, lead := range leader {
		if mixed[lead] {
			t[i] = d.Weight(i) - 1
		} else if i != lead {
			t[i] = -1
		}
	}
	return t
}

func hashInput(seed maphash.Seed, d *data.Set, i int) uint64 {
	var text []byte
	row := d.X.Row(i)
	for k, x := range row.Values {
		if x != 0 {
			text = binary.LittleEndian.AppendUint32(text, uint32(row.Column(k)))
			text = binary.LittleEndian.AppendUint64(text, math.Float64bits(x))
		}
	}
	for _, column := range d.Text {
		text = append(append(text, column.Values[i]...), 0)
	}
	return maphash.Bytes(seed, text)
}

// term returns what the tally adds to the log likelihood, and its derivative by the common noise.
func (t tally) term(d *data.Set, common float64) (value, slope float64) {
	for i, extra := range t {
		value -= math.Log(d.Weight(i)) / 2
		if noise := measurementNoise(d, i, common); noise > 0 && extra != 0 {
			value, slope = value-extra/2*math.Log(2*math.Pi*noise), slope-extra/(2*noise)
		}
	}
	return value, slope
}
