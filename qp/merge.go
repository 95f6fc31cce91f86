package qp

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

// A merger solves for one variable in place of several that are interchangeable:
// they have equal rows, the same target and the same sum, and bounds around 0.
// Its bounds are theirs added up, so the optimum is the same.
type merger struct {
	original Problem
	merged   Problem
	// into has the position among the merged rows of each original one.
	into []int32
}

// merge returns nil if no rows of the problem can be merged.
func merge(p Problem, originals []int32) *merger {
	if originals == nil {
		return nil
	}
	n := len(p.Rows)
	m := &merger{original: p, merged: p, into: make([]int32, n)}
	// latest has, for each original row, one more than the last merged row made of it. earlier chains the others.
	w, _ := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.latest = simd.Grow(w.latest, len(originals))
	latest, earlier, first := w.latest, make([]int32, 0, n), make([]int, 0, n)
	for _, row := range p.Rows {
		latest[originals[row]] = 0
	}
	for r, row := range p.Rows {
		at := latest[originals[row]]
		for tries := 0; at > 0 && !p.interchangeable(r, first[at-1]); tries++ {
			if at = earlier[at-1]; tries == 8 { // a regression may have a new target in each
				at = 0
			}
		}
		if at == 0 {
			first, earlier = append(first, r), append(earlier, latest[originals[row]])
			at = int32(len(first))
			latest[originals[row]] = at
		}
		m.into[r] = at - 1
	}
	if len(first) == n {
		return nil
	}
	m.state(first)
	return m
}

// interchangeable reports whether the variables of two equal rows are.
func (p *Problem) interchangeable(r, s int) bool {
	for ; r < len(p.Target); r, s = r+len(p.Rows), s+len(p.Rows) {
		if p.Target[r] != p.Target[s] || p.group(r) != p.group(s) || p.Lower[r] > 0 || p.Upper[r] < 0 || p.Lower[s] > 0 || p.Upper[s] < 0 {
			return false
		}
	}
	return true
}

// variable returns the merged variable that stands for an original one.
func (m *merger) variable(v int) int {
	return v/len(m.into)*len(m.merged.Rows) + int(m.into[v%len(m.into)])
}

// state writes the merged problem, given the first original row of each merged one.
func (m *merger) state(first []int) {
	p, q := &m.original, &m.merged
	q.Rows = make([]int32, len(first))
	total := func(values []float64) []float64 {
		if values == nil {
			return nil
		}
		sums := make([]float64, len(values)/len(p.Rows)*len(first))
		for v, x := range values {
			sums[m.variable(v)] += x
		}
		return sums
	}
	q.Lower, q.Upper, q.Start, q.Target, q.Split = total(p.Lower), total(p.Upper), total(p.Start), total(p.Target), 0
	for v, t := range p.Target {
		if q.Target[m.variable(v)] = t; v < p.Split {
			q.Split = max(q.Split, m.variable(v)+1)
		}
	}
	if p.StartProduct != nil {
		q.StartProduct = make([]float64, len(first))
	}
	for at, r := range first {
		if q.Rows[at] = p.Rows[r]; p.StartProduct != nil {
			q.StartProduct[at] = p.StartProduct[r]
		}
	}
}

// expand shares out each merged variable, filling the original ones to their bounds in turn.
func (m *merger) expand(s *Solution) *Solution {
	const slip = 1e-9 // of a bound, for the rounding of adding up thousands of them
	p, n := &m.original, len(m.into)
	left, product := s.Variables, s.Product
	s.Variables, s.Coefficients, s.Product = make([]float64, len(p.Target)), make([]float64, n), make([]float64, n)
	for v := range s.Variables {
		at := m.variable(v)
		b, bound := left[at], p.Upper[v]
		if b < 0 {
			bound = p.Lower[v]
		}
		switch share := math.Abs(b / bound); {
		case share > 1+slip:
			b, left[at] = bound, b-bound
		case share > 1-slip:
			b, left[at] = bound, 0
		default:
			left[at] = 0
		}
		s.Variables[v], s.Product[v%n] = b, product[m.into[v%n]]
		s.Coefficients[v%n] += b
	}
	return s
}
