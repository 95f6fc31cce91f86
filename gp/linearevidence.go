package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// centred sets phi to the rows of x less the centre. Columns beyond the centre's are left out.
func centred(phi *linalg.Dense, x *data.Matrix, centre []float64) {
	row := make([]float64, len(centre))
	for i := range x.Len() {
		clear(row)
		within, _ := x.Row(i).Split(len(row))
		within.AddTo(row, 1)
		floats.Sub(row, centre)
		phi.SetRow(i, row)
	}
}

// normal holds the normal equations of rows that are weighted by their precisions.
type normal struct {
	// centre and level are the weighted means of the features and the residuals if the mean is unknown, and else 0.
	centre []float64
	level  float64
	// square is ΦᵀΦ, product Φᵀr and squares rᵀr, all about those means.
	square                *linalg.Symmetric
	product               []float64
	squares, total, noise float64 // total sums the precisions, and noise is the common one that they are for
	// logNoise sums ln(2π·variance) over the rows.
	logNoise float64
	// reduced is square in tridiagonal form, once that is needed, and along is product in its basis.
	reduced *linalg.Tridiagonal
	along   []float64
}

// A linearEvidence is the marginal likelihood as a function of the weights' variance and the noise.
// Unless the rows have variances of their own, the noise only scales the normal equations, so one pass serves all values.
type linearEvidence struct {
	gaussian
	rows  *data.Set
	input data.Schema
	tally tally
	sums  *normal
	// scale is the latest noise over that of sums. The weights are in units of the prior's standard deviation.
	scale   float64
	weights *belief
}

func (e *linearEvidence) sum(ctx context.Context, noise float64) error {
	p, precisions, r := e.rows.X.Width(), rowNoise(e.rows, noise), e.residuals(e.rows)
	logNoise := 0.0
	for i, variance := range precisions {
		precisions[i], logNoise = 1/variance, logNoise+math.Log(2*math.Pi*variance)
	}
	s := &normal{centre: make([]float64, p), square: linalg.NewSymmetric(p), product: make([]float64, p), total: floats.Sum(precisions), noise: noise, logNoise: logNoise}
	if !e.fixed {
		s.centre, _ = e.rows.X.Moments(precisions)
		s.level = floats.Dot(precisions, r) / s.total
		floats.AddConst(-s.level, r)
	}
	pulls := floats.MulTo(make([]float64, len(r)), r, precisions)
	s.squares, e.sums = simd.Dot(pulls, r), s
	var room block
	return eachBlock(ctx, "training", e.rows, p, func(first int, rows *data.Set) error {
		phi := room.of(rows.Len(), p)
		centred(phi, rows.X, s.centre)
		floats.Add(s.product, phi.VecMul(pulls[first:][:rows.Len()]))
		return room.addSquare(ctx, s.square, phi, precisions[first:][:rows.Len()])
	})
}

// at brings the sums and the scale to some values, and returns the variance and the noise.
func (e *linearEvidence) at(ctx context.Context, values []float64) (variance, noise float64, err error) {
	variance, noise = values[0], e.floor(values[1])
	if wanted := e.reference(noise); e.sums == nil || e.sums.noise != wanted {
		err = e.sum(ctx, wanted)
	}
	if e.scale = 1; noise != e.sums.noise {
		e.scale = noise / e.sums.noise
	}
	return variance, noise, err
}

// value also leaves the weights' posterior.
func (e *linearEvidence) value(ctx context.Context, values []float64) (float64, error) {
	variance, noise, err := e.at(ctx, values)
	if err != nil {
		return 0, err
	}
	e.weights = newBelief(len(e.sums.centre))
	e.weights.precision.Add(e.sums.square, variance/e.scale)
	floats.ScaleTo(e.weights.shift, math.Sqrt(variance)/e.scale, e.sums.product)
	if err := e.weights.solve(ctx); err != nil {
		return 0, err
	}
	return e.evidence(noise, simd.Dot(e.weights.shift, e.weights.mean), e.weights.root.LogDet()), nil
}

// evidence takes the part of rᵀr that the weights explain, and the log determinant of their precision.
func (e *linearEvidence) evidence(noise, explained, logDet float64) float64 {
	repeats, _ := e.tally.term(e.rows, noise)
	return repeats - (e.sums.squares/e.scale-explained+e.sums.logNoise+float64(e.rows.Len())*math.Log(e.scale)+logDet)/2
}

// quickValue is value without the posterior, in time linear in the weights once their equations are tridiagonal.
// That form is only as exact as its largest entry, so value serves where the prior's part would be lost beside that.
func (e *linearEvidence) quickValue(ctx context.Context, values []float64) (_ float64, err error) {
	const mostPrecision = 1e7
	variance, noise, err := e.at(ctx, values)
	s, ratio := e.sums, variance/e.scale
	if err != nil {
		return 0, err
	}
	if e.rows.Variances != nil || !(ratio*floats.Sum(s.square.Diagonal()) < mostPrecision) {
		return e.value(ctx, values)
	}
	if s.along == nil {
		if s.reduced, err = s.square.Tridiagonal(ctx); err != nil {
			return 0, err
		}
		s.along = s.reduced.Reduce(s.product)
	}
	logDet, form := s.reduced.Shifted(ratio, s.along)
	return e.evidence(noise, form*ratio/e.scale, logDet), nil
}

// reference returns the noise to make the normal equations for.
func (e *linearEvidence) reference(noise float64) float64 {
	if e.rows.Variances == nil {
		return e.variance
	}
	return noise
}

// learn returns the variance and the noise. With two parameters, central differences are as cheap as a formula.
func (e *linearEvidence) learn(ctx context.Context, l Linear) (values []float64, stalled bool, err error) {
	const reach, step = 1e12, 1e-4
	statistic := kernel.SquaredDistance
	if e.fixed {
		statistic = kernel.Dot
	}
	start := cmp.Or(l.Variance, e.moment/kernel.Spread(e.rows, statistic))
	noise, err := e.noise(l.Noise)
	if err != nil {
		return nil, false, err
	}
	multiples := []float64{1}
	if l.Variance == 0 {
		ratio := imbalance(kernel.Linear{}, e.rows)
		if math.IsInf(start*ratio, 1) {
			return nil, false, data.Invalid("blr: a column's values are too large or too small to square; put standardize first")
		}
		multiples = append(multiples, raises(ratio)...)
	}
	variance := kernel.Parameter{Value: start, Fixed: l.Variance > 0, Positive: true, Low: start / reach, High: start * reach * slices.Max(multiples)}
	s, err := newSpace([]kernel.Parameter{variance, noise}, nil, nil)
	if err != nil || len(s.axes) == 0 {
		return s.start, false, err
	}
	var latest []float64
	of := func(ctx context.Context, values []float64) (float64, error) {
		latest = values
		return e.quickValue(ctx, values)
	}
	gradient := func(ctx context.Context) (slopes []float64, err error) {
		slopes = make([]float64, len(latest))
		for _, a := range s.axes {
			for _, side := range []float64{-step, step} {
				moved := []float64{latest[0], latest[1]}
				moved[a.position] *= math.Exp(side)
				value, failure := e.quickValue(ctx, moved)
				slopes[a.position], err = slopes[a.position]+value/(2*side*latest[a.position]), cmp.Or(err, failure)
			}
		}
		return slopes, err
	}
	var best point
	for k, multiple := range multiples {
		x, first := s.origin(), s.axes[0]
		x[0] = first.coordinate(first.level(first.Value * multiple))
		peak, failure := loss{s, of, gradient}.descend(ctx, point{x: x}, 1e-6)
		if k == 0 || peak.loss < best.loss {
			best, err = peak, failure
		}
	}
	return s.tidy(best.x), best.stalled, cmp.Or(ctx.Err(), err)
}
