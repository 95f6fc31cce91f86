package gp

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// mergeCopies gives the first of the rows that agree in input and target the weight of all, and the others 0.
// It returns nil where such rows are separate measurements that agree by chance: most of the weight lies at inputs
// with several targets, the merged weights are at least 1, and either some are just that or few targets occur at all.
func mergeCopies(d *data.Set) []float64 {
	type cell struct {
		input  uint64
		target float64
	}
	first, targets, inputs := map[cell]int{}, map[float64]bool{}, map[uint64]int{} // the last counts an input's targets
	merged, hashes, seed := make([]float64, d.Len()), make([]uint64, d.Len()), maphash.MakeSeed()
	for i, y := range d.Target.Values {
		hashes[i] = hashInput(seed, d, i)
		original, seen := first[cell{hashes[i], y}]
		if !seen {
			original, first[cell{hashes[i], y}], targets[y] = i, i, true
			inputs[hashes[i]]++
		}
		merged[original] += d.Weight(i)
	}
	mixed, least := 0.0, math.Inf(1)
	for i, w := range merged {
		if w > 0 {
			least = min(least, w)
		}
		if inputs[hashes[i]] > 1 {
			mixed += w
		}
	}
	if 2*mixed > d.TotalWeight() && (least == 1 || least > 1 && 2*len(targets) <= len(first)) {
		return nil
	}
	return merged
}

// mayRecur reports whether the weights could count separate rows: they are whole, and the inputs take so few values that rows would share them.
func mayRecur(d *data.Set) bool {
	const sparsest = 10 // combinations of values for each row
	combinations := 1.0
	for j := 0; j < d.X.Width() && combinations <= sparsest*d.TotalWeight(); j++ {
		if !d.IsCode(j) {
			combinations *= float64(len(slices.Compact(slices.Sorted(slices.Values(d.X.Column(j))))))
		}
	}
	return combinations <= sparsest*d.TotalWeight() && !slices.ContainsFunc(d.Weights, func(w float64) bool { return w != math.Trunc(w) })
}

// usualWeight returns a summary of the weights that [mergeCopies] leaves, or 0 if that is near 1.
func usualWeight(d *data.Set, summary func(sorted []float64) float64) float64 {
	weights := slices.DeleteFunc(mergeCopies(d), func(w float64) bool { return w == 0 })
	if weights == nil {
		return 0
	}
	slices.Sort(weights)
	usual := summary(weights)
	if math.Abs(usual-1) < 0.1 {
		return 0
	}
	return kernel.Tidy(usual)
}

// lowerQuartile errs towards wide error bars, but not for a few tiny weights.
func lowerQuartile(sorted []float64) float64 { return sorted[len(sorted)/4] }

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
