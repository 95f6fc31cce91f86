package mercer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// fourier applies Bochner's theorem: a function of x − y is a kernel only if its
// Fourier transform along every line is nowhere negative. It is only evidence
// for a kernel that merely seems to be such a function.
func (s *subject) fourier(ctx context.Context) (*Finding, error) {
	known, shift := kernel.Stationary(s.kernel), func(x, y, move []float64) { floats.Add(x, move); floats.Add(y, move) }
	if s.centre == nil || !known && (theorem(s.kernel) != "" || !s.invariant(shift)) {
		return noFinding, nil
	}
	for column := 0; column < min(variedColumns, len(s.centre)) && ctx.Err() == nil; column++ {
		profile := s.profile(column)
		width := halfWidth(profile, s.spread[column])
		for _, step := range []float64{width / 64, width / 2, width * 16} {
			if frequency, value, negative := leastTransform(profile, step); negative {
				return &Finding{Test: Fourier, Proof: known, Frequency: &frequency, Value: value, Detail: fmt.Sprintf(
					"its Fourier transform along column %s is %.3g at the frequency %.3g", s.rows.ColumnName(column), value, frequency)}, nil
			}
		}
	}
	return &Finding{Test: Fourier, Passed: true, Detail: "it is a function of x − y, with no negative Fourier transform on the lines and frequencies tried"}, nil
}

// profile returns the kernel between the centre and a point that is t from it in one column.
func (s *subject) profile(column int) func(t float64) float64 {
	return func(t float64) float64 { return s.eval(s.centre, s.along(column, t)) }
}

// invariant reports whether a change to both of two points leaves the kernel as
// it is. The change gets their offsets from the centre, and a third at random.
func (s *subject) invariant(change func(x, y, random []float64)) bool {
	random := rand.New(rand.NewPCG(5, 6))
	const octaves, triesEach = 24, 8
	for try := -octaves * triesEach; try <= octaves*triesEach; try++ {
		var offsets [3][]float64
		for k := range offsets {
			for _, spread := range s.spread[:min(variedColumns, len(s.spread))] {
				offsets[k] = append(offsets[k], math.Ldexp(random.NormFloat64()*spread, try/triesEach))
			}
		}
		x, y := s.point(offsets[0]...), s.point(offsets[1]...)
		before, size := s.eval(x, y), math.Abs(s.eval(x, x))
		change(offsets[0], offsets[1], offsets[2])
		if math.Abs(s.eval(s.point(offsets[0]...), s.point(offsets[1]...))-before) > 1e-6*(size+math.Abs(before)) {
			return false
		}
	}
	return true
}

// halfWidth returns about the least distance at which a profile has made half of all the change that it makes.
func halfWidth(profile func(float64) float64, unit float64) float64 {
	const octaves = 40
	changes := make([]float64, 2*octaves)
	for k := range changes {
		changes[k] = math.Abs(profile(math.Ldexp(unit, k-octaves)) - profile(0))
	}
	for k, change := range changes {
		if change > min(floats.Max(changes), math.Abs(profile(0)))/2 {
			return math.Ldexp(unit, k-octaves)
		}
	}
	return unit
}

// leastTransform returns the least value of the transform of an even profile, from samples a step apart.
func leastTransform(profile func(float64) float64, step float64) (frequency, value float64, negative bool) {
	frequencies, values, bound := transform(profile, step)
	if values == nil {
		return 0, 0, false
	}
	const slack = 1e-6 // far above the rounding of a sample, and of its place
	k := floats.MinIdx(values)
	return frequencies[k], values[k], values[k] < -slack*bound
}

// transform returns that of an even profile from samples a step apart, or nil if they are not finite,
// and a bound on its size. The samples are tapered by a triangle (Fejér's), which makes
// each value a sum Σ cᵢc̄ⱼ·k(xᵢ, xⱼ) over the grid: cutting off the tails cannot make it negative.
func transform(profile func(float64) float64, step float64) (frequencies, values []float64, bound float64) {
	const samples = 1 << 12
	tapered := make([]float64, 2*samples)
	for j := range samples {
		tapered[j] = profile(float64(j)*step) * (1 - float64(j)/samples)
		tapered[(2*samples-j)%len(tapered)] = tapered[j]
	}
	if !simd.Finite(tapered) {
		return nil, nil, 0
	}
	for k, c := range fourier.NewFFT(len(tapered)).Coefficients(nil, tapered) {
		frequencies, values = append(frequencies, math.Pi*float64(k)/(samples*step)), append(values, real(c)*step)
	}
	return frequencies, values, step * floats.Norm(tapered, 1)
}
