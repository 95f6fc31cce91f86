package linalg

import (
	"sync"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Sum returns the vector of the given length that count items add to, as [AddSum] does.
func Sum(count, grain, length int, add func(item int, y []float64)) []float64 {
	total := make([]float64, length)
	AddSum(total, count, grain, add)
	return total
}

var partialSums = sync.Pool{New: func() any { return new([]float64) }}

// AddSum lets count items add to total, on all cores. Each task takes at
// least grain items and has a sum of its own; these are added in a fixed order.
func AddSum(total []float64, count, grain int, add func(item int, y []float64)) {
	const mostTasks = 32
	grain = max(1, grain, (count+mostTasks-1)/mostTasks)
	var sums [mostTasks]*[]float64
	par.Ranges(count, grain, func(from, to int) {
		y := total
		if from > 0 {
			own, _ := partialSums.Get().(*[]float64)
			*own = simd.Grow(*own, len(total))
			y, sums[from/grain] = *own, own
			clear(y)
		}
		for item := from; item < to; item++ {
			add(item, y)
		}
	})
	for _, y := range sums {
		if y != nil {
			simd.AddScaled(total, *y, 1)
			partialSums.Put(y)
		}
	}
}
