package qp

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A basis B is a set of variables on which H = K + ρ·E·Eᵀ is positive definite,
// where E has a column of ones for each sum. H curves as K does along all
// directions that keep the sums. Its factor lasts from one working set to the next.
type basis struct {
	factor // of H_BB
	engine engine
	w      *workingSet
	rho    float64
	// variables lists the basis, and slots where it is in the working set.
	variables, slots []int32
	ones             [2][]float64 // L⁻¹·E_B
}

// An entry of D below distinct times ρ is only rounding. A first basis has none below firm times ρ.
const distinct, firm = 2e-15, 1e-10

// lift is ρ over the size of K's diagonal: enough for a kernel such as tanh, whose entries may all be negative.
const lift = 8

// open starts with all free variables of the working set if they make a basis, and otherwise with none.
func (b *basis) open(ctx context.Context) error {
	w, used := b.w, b.w.used()
	b.variables = nil
	for k := range used {
		b.rho += lift * math.Abs(b.engine.entries(nil, k, nil)) / float64(used)
		if w.freedom(k) == free {
			b.variables, b.slots = append(b.variables, w.variables[k]), append(b.slots, int32(k))
		}
	}
	h, row := linalg.NewSymmetric(len(b.slots)), make([]float64, len(b.slots))
	for i, slot := range b.slots {
		b.row(row, int(slot), b.slots[:i+1])
		for j, entry := range row[:i+1] {
			h.Set(i, j, entry)
		}
	}
	root, err := cholesky(ctx, h)
	if root != nil {
		b.factor = newFactor(root)
	}
	if root == nil || slices.ContainsFunc(b.diagonal, func(d float64) bool { return d < firm*b.rho }) {
		b.factor, b.variables, b.slots = factor{}, nil, nil
	}
	return err
}

// locate finds the basis in a new working set, and gives each sum a basic variable if it has none.
func (b *basis) locate() {
	w := b.w
	for k, v := range slices.Backward(b.variables) {
		if b.slots[k] = int32(slices.Index(w.variables, v)); b.slots[k] < 0 { // it was at a bound
			b.drop(k)
		}
	}
	b.refresh()
	for group, from := 0, 0; group < len(w.ends); group, from = group+1, w.ends[group] {
		if from < w.ends[group] && b.count(group) == 0 {
			b.join(from)
		}
	}
}

// count returns the number of a sum's basic variables.
func (b *basis) count(group int) (n int) {
	for _, slot := range b.slots {
		if b.w.group(int(slot)) == group {
			n++
		}
	}
	return n
}

// refresh computes L⁻¹·E_B.
func (b *basis) refresh() {
	for group := range b.w.ends {
		ones := simd.Grow(b.ones[group], len(b.slots))
		for k, slot := range b.slots {
			if ones[k] = 0; b.w.group(int(slot)) == group {
				ones[k] = 1
			}
		}
		b.forward(ones)
		b.ones[group] = ones
	}
}

// row sets out to the entries of H between slot j and others, and returns its own.
func (b *basis) row(out []float64, j int, others []int32) float64 {
	own := b.engine.entries(out, j, others)
	for k, slot := range others {
		if b.w.group(int(slot)) == b.w.group(j) {
			out[k] += b.rho
		}
	}
	return own + b.rho
}

// project sets y to L⁻¹·H_Bj, and returns the entry of D that slot j would have.
func (b *basis) project(y []float64, j int) (pivot float64) {
	own := b.row(y, j, b.slots)
	b.forward(y)
	return own - b.form(y, y)
}

// join makes slot j basic, unless it depends on the basis.
func (b *basis) join(j int) {
	y := make([]float64, len(b.slots))
	b.admit(j, y, b.project(y, j))
}

// admit is join, given the results of project.
func (b *basis) admit(j int, y []float64, pivot float64) {
	if !(pivot > distinct*b.rho) {
		return
	}
	for group := range b.w.ends {
		one := -b.form(b.ones[group], y)
		if b.w.group(j) == group {
			one++
		}
		b.ones[group] = append(b.ones[group], one)
	}
	b.add(y, pivot)
	b.variables, b.slots = append(b.variables, b.w.variables[j]), append(b.slots, int32(j))
}

// drop takes the k-th variable out of the basis. refresh must follow.
func (b *basis) drop(k int) {
	b.remove(k)
	b.variables, b.slots = slices.Delete(b.variables, k, k+1), slices.Delete(b.slots, k, k+1)
}

// solve sets d to the solution of H_BB·d + L·y = E_B·λ with E_Bᵀ·d = −sums.
// It returns what the second condition adds to the curvature.
func (b *basis) solve(d, y []float64, sums [2]float64) (curvature float64) {
	left, right := [2][2]float64{{1, 0}, {0, 1}}, [2]float64{}
	for group := range b.w.ends {
		right[group] = b.form(b.ones[group], y) - sums[group]
		for other := range b.w.ends {
			left[group][other] = b.form(b.ones[group], b.ones[other])
		}
	}
	lambda := solveTwo(left, right)
	clear(d)
	simd.AddScaled(d, y, -1)
	for group := range b.w.ends {
		simd.AddScaled(d, b.ones[group], lambda[group])
	}
	b.backward(d)
	// The largest element takes up the rounding, which would otherwise wear the sums away.
	largest, size := [2]int{}, [2]float64{}
	for k, slot := range b.slots {
		group := b.w.group(int(slot))
		if sums[group] += d[k]; math.Abs(d[k]) >= size[group] {
			largest[group], size[group] = k, math.Abs(d[k])
		}
	}
	d[largest[0]] -= sums[0]
	d[largest[1]] -= sums[1]
	return lambda[0]*right[0] + lambda[1]*right[1]
}

// solveTwo solves for the multipliers of two sums, which in ν-regression can become one.
func solveTwo(a [2][2]float64, b [2]float64) [2]float64 {
	a[0][0], a[1][1] = a[0][0]*(1+1e-14), a[1][1]*(1+1e-14)
	determinant := a[0][0]*a[1][1] - a[0][1]*a[1][0]
	return [2]float64{(b[0]*a[1][1] - b[1]*a[0][1]) / determinant, (b[1]*a[0][0] - b[0]*a[1][0]) / determinant}
}
