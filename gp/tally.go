package gp

import (
	"math"

	"github.com/kernfit/kernfit/data"
)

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

// learningTally counts as one the rows that agree in input and target, unless [mergeCopies] finds that they do so by chance.
// They are copies, and as measurements they would prove that there is no noise at all.
func learningTally(d *data.Set) tally {
	merged := mergeCopies(d)
	if merged == nil {
		return countedTally(d)
	}
	t := make(tally, d.Len())
	for i, w := range merged {
		if w == 0 {
			t[i] = -1
		}
	}
	return t
}

// term returns what the tally adds to the log likelihood, and its derivative by the common noise.
func (t tally) term(d *data.Set, common float64) (value, slope float64) {
	for i, extra := range t {
		if extra == 0 && d.Weight(i) == 1 {
			continue
		}
		value -= math.Log(d.Weight(i)) / 2
		if noise := measurementNoise(d, i, common); noise > 0 && extra != 0 {
			value, slope = value-extra/2*math.Log(2*math.Pi*noise), slope-extra/(2*noise)
		}
	}
	return value, slope
}
