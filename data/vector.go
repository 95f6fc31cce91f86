package data

import (
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A Vector is one row of numbers, dense or sparse. Columns past its end are zero.
type Vector struct {
	Values []float64
	// Index holds the ascending, zero-based column of each value. It is nil in a dense vector.
	Index []int32
}

// Column returns the column that Values[k] belongs to.
func (v Vector) Column(k int) int {
	if v.Index == nil {
		return k
	}
	return int(v.Index[k])
}

// Reach returns the number of columns up to the last stored value.
func (v Vector) Reach() int {
	if len(v.Values) == 0 {
		return 0
	}
	return v.Column(len(v.Values)-1) + 1
}

// At returns the value in column j.
func (v Vector) At(j int) float64 {
	k, found := j, j < len(v.Values)
	if v.Index != nil {
		k, found = slices.BinarySearch(v.Index, int32(j))
	}
	if !found {
		return 0
	}
	return v.Values[k]
}

// Within reports whether the columns of a sparse vector ascend from 0 or more to less than width.
func (v Vector) Within(width int) bool {
	previous := int32(-1)
	for _, j := range v.Index {
		if j <= previous {
			return false
		}
		previous = j
	}
	return int(previous) < width
}

// Split returns the part of v before column j, and the stored values from there on.
func (v Vector) Split(j int) (head Vector, tail []float64) {
	k := min(j, len(v.Values))
	if v.Index != nil {
		if k = len(v.Index); k > 0 && int(v.Index[k-1]) >= j {
			k, _ = slices.BinarySearch(v.Index, int32(j))
		}
		head.Index = v.Index[:k]
	}
	head.Values = v.Values[:k]
	return head, v.Values[k:]
}

// Dense returns the first len(buffer) columns of v. The result is v's own
// storage where that serves, and otherwise buffer; it must not be changed.
func (v Vector) Dense(buffer []float64) []float64 {
	v, _ = v.Split(len(buffer))
	if len(v.Values) == len(buffer) {
		return v.Values
	}
	clear(buffer)
	for k, x := range v.Values {
		buffer[v.Column(k)] = x
	}
	return buffer
}

// CopyInto returns a copy of v, in the memory of old where that has room.
func (v Vector) CopyInto(old Vector) Vector {
	if v.Index == nil {
		return Vector{Values: append(old.Values[:0], v.Values...)}
	}
	return Vector{append(old.Values[:0], v.Values...), append(old.Index[:0], v.Index...)}
}

// Dot returns the inner product of v and w.
func (v Vector) Dot(w Vector) float64 {
	if v.Index == nil && w.Index == nil {
		return simd.Dot(v.Values[:min(len(v.Values), len(w.Values))], w.Values)
	}
	sum := 0.0
	v.Zip(w, func(a, b float64) { sum += a * b })
	return sum
}

// DotDense returns the inner product of v with w, which must cover v's columns.
func (v Vector) DotDense(w []float64) float64 { return dotDense(v.Values, v.Index, w) }

func dotDense(values []float64, index []int32, w []float64) (sum float64) {
	if index == nil {
		return simd.Dot(values, w)
	}
	values = values[:len(index)]
	var odd float64 // a second sum halves the wait for each addition
	for k := 1; k < len(index); k += 2 {
		sum, odd = sum+values[k-1]*w[index[k-1]], odd+values[k]*w[index[k]]
	}
	if last := len(index) - 1; last%2 == 0 {
		sum += values[last] * w[index[last]]
	}
	return sum + odd
}

// AddTo adds weight·v to w, which must cover v's columns.
func (v Vector) AddTo(w []float64, weight float64) { addTo(v.Values, v.Index, w, weight) }

func addTo(values []float64, index []int32, w []float64, weight float64) {
	if index == nil {
		simd.AddScaled(w, values, weight)
		return
	}
	values = values[:len(index)]
	for k, j := range index {
		w[j] += weight * values[k]
	}
}

// SquaredDistance returns ‖v − w‖². It sums differences, so a large common offset costs no digits.
func (v Vector) SquaredDistance(w Vector) float64 {
	sum := 0.0
	if v.Index == nil && w.Index == nil && len(v.Values) == len(w.Values) {
		for j, a := range v.Values {
			sum += (a - w.Values[j]) * (a - w.Values[j])
		}
		return sum
	}
	v.Zip(w, func(a, b float64) { sum += (a - b) * (a - b) })
	return sum
}

// Zip calls visit, in order of columns, with both values of each column that v or w stores.
func (v Vector) Zip(w Vector, visit func(a, b float64)) {
	i, j := 0, 0
	for i < len(v.Values) && j < len(w.Values) {
		switch p, q := v.Column(i), w.Column(j); {
		case p == q:
			visit(v.Values[i], w.Values[j])
			i, j = i+1, j+1
		case p < q:
			visit(v.Values[i], 0)
			i++
		default:
			visit(0, w.Values[j])
			j++
		}
	}
	for _, a := range v.Values[i:] {
		visit(a, 0)
	}
	for _, b := range w.Values[j:] {
		visit(0, b)
	}
}
