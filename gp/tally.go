package gp

import (
	"encoding/binary"
	"hash/maphash"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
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

// learningTally counts as one the rows at an input whose targets agree exactly.
// They are copies, and as measurements they would prove that there is no noise at all.
func learningTally(d *data.Set) tally {
	t := make(tally, d.Len())
	for i, original := range originals(d) {
		if original < 0 {
			t[i] = d.Weight(i) - 1
		} else if i != original {
			t[i] = -1
		}
	}
	return t
}

// originals returns for each row the first one at its input, or −1 if the targets there differ.
func originals(d *data.Set) []int {
	first, mixed := map[uint64]int{}, map[int]bool{}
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
			leader[i] = -1
		}
	}
	return leader
}

// usualWeight returns the harmonic mean of the weights of the measurements that [learningTally] counts, or 0 if that is near 1.
// A noise that was learned from them is so many times that of a usual row.
func usualWeight(d *data.Set) float64 {
	weights, count, inverses := make([]float64, d.Len()), 0.0, 0.0
	for i, original := range originals(d) {
		if original < 0 {
			count, inverses = count+d.Weight(i), inverses+d.Weight(i)
		} else {
			weights[original] += d.Weight(i)
		}
	}
	for _, w := range weights {
		if w > 0 {
			count, inverses = count+1, inverses+1/w
		}
	}
	if math.Abs(count/inverses-1) < 0.05 {
		return 0
	}
	return kernel.Tidy(count / inverses)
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
