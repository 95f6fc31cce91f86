package qp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

// start sets the variables to a feasible point near Start, and computes their product.
func (s *solver) start(ctx context.Context) error {
	scale := s.startScale()
	for v, b := range s.Start {
		s.beta[v] = scale * b
		s.coefficient[s.row(int32(v))] += scale * b
	}
	s.sums = simd.Grow(s.sums, len(s.Rows))
	known := s.sums // the coefficients that product stands for
	clear(known)
	if s.StartProduct != nil {
		copy(known, s.coefficient)
		simd.AddScaled(s.product, s.StartProduct, scale)
	}
	clear(s.coefficient)
	s.makeFeasible(s.beta)
	if err := s.approach(ctx); err != nil {
		return err
	}
	s.adopt()
	for r, c := range s.coefficient {
		s.change.add(s.Rows[r], c-known[r])
	}
	s.whole = s.engine.Whole(len(s.change.rows) > 0)
	return s.addProduct(ctx, &s.rows)
}

// adopt brings all but the product in line with β, and makes all rows active.
func (s *solver) adopt() {
	for v, b := range s.beta {
		s.set(int32(v), b)
	}
	s.activateAll()
}

// startScale returns the factor that fits Start to this problem: the one that
// meets a fixed sum or, where the sums are 0, the one that brings it within smaller bounds.
func (s *solver) startScale() float64 {
	if s.Start == nil {
		return 1
	}
	if len(s.Sums) > 0 && s.Sums[0] != 0 {
		from, to := s.span(0)
		sum := 0.0
		for _, b := range s.Start[from:to] {
			sum += b
		}
		if scale := s.Sums[0] / sum; scale > 0 && !math.IsInf(scale, 1) {
			return scale
		}
		return 1
	}
	scale := 1.0
	for v, b := range s.Start {
		if b != 0 {
			scale = min(scale, max(s.Upper[v]/b, s.Lower[v]/b))
		}
	}
	return scale
}

// makeFeasible moves β within its bounds and to its sums. It spends the
// variables strictly inside their bounds first, then those that it can bring
// to zero, and then others spread over the rows, since neighbours are often alike.
func (p *Problem) makeFeasible(beta []float64) {
	for v, b := range beta {
		beta[v] = min(max(b, p.Lower[v]), p.Upper[v])
	}
	for group, sum := range p.Sums {
		from, to := p.span(group)
		short, size := sum, math.Abs(sum)
		for _, b := range beta[from:to] {
			short, size = short-b, size+math.Abs(b)
		}
		if short == 0 {
			continue
		}
		n := to - from
		stride := coprimeStride(n)
		for pass := range 3 {
			for k, at := 0, 0; k < n && math.Abs(short) > residue*size; k, at = k+1, (at+stride)%n {
				v := from + at
				inside := beta[v] > p.Lower[v] && beta[v] < p.Upper[v]
				if pass == 2 || inside || (pass == 1 && beta[v]*short < 0) {
					moved := min(max(beta[v]+short+math.Copysign(residue*size, short), p.Lower[v]), p.Upper[v])
					if moved > p.Lower[v] && moved < p.Upper[v] { // it is not within rounding of a bound
						moved = beta[v] + short
					}
					beta[v], short = moved, short-(moved-beta[v])
				}
			}
		}
	}
}

// coprimeStride returns a step near n/φ that visits each of n positions once.
func coprimeStride(n int) int {
	for stride := int(float64(n)/math.Phi) + 1; ; stride++ {
		a, b := stride, n
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return stride
		}
	}
}
