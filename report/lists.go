package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// largest returns the positions, below n, of the count largest values of size, in descending order.
func largest(n, count int, size func(int) float64) []int {
	top := make([]int, 0, count+1)
	for i := range n {
		if len(top) < count || size(i) > size(top[count-1]) {
			at, _ := slices.BinarySearchFunc(top, size(i), func(k int, x float64) int { return cmp.Or(cmp.Compare(x, size(k)), -1) })
			top = slices.Insert(top, at, i)
			top = top[:min(count, len(top))]
		}
	}
	return top
}

// each returns f of every element.
func each[T, U any](elements []T, f func(T) U) []U {
	results := make([]U, len(elements))
	for k, e := range elements {
		results[k] = f(e)
	}
	return results
}

// pick returns the values at some positions.
func pick[T any](values []T, positions []int) []T {
	return each(positions, func(i int) T { return values[i] })
}

// upTo returns 0, 1, …, n−1.
func upTo(n int) []int { return data.Positions[int](0, n) }

// strided returns value k of each row, where a row has n.
func strided(values []float64, k, n int) []float64 {
	return each(upTo(len(values)/n), func(i int) float64 { return values[i*n+k] })
}

// median leaves out missing values. It is NaN if all are.
func median(values []float64) float64 {
	if known := present(values); len(known) > 0 {
		return known[len(known)/2]
	}
	return math.NaN()
}

// present returns the values that are not missing, in ascending order.
func present(values []float64) []float64 {
	return slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
}

// indicator returns 1 or 0.
func indicator(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
