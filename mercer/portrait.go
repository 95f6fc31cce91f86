package mercer

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A Portrait holds what there is to draw of a kernel. Parts that do not apply are nil.
type Portrait struct {
	// Xs are evenly spaced values of one column, while the others are at their centres.
	Column data.Column
	Xs     []float64
	// Matrix is the kernel between those points, or between some rows for a kernel that takes more than numbers.
	Matrix mat.Symmetric
	// Draws has functions at Xs, from a Gaussian process with mean 0 and the kernel as its covariance.
	Draws [][]float64
	// Transform is the Fourier transform along the column of a function of x − y, at Frequencies in radians per unit.
	Frequencies, Transform []float64
	// Eigenvalues are those of the matrix on the rows, if OfRows, or else on the points. They
	// come by descending size, and without those that are within rounding of 0.
	Eigenvalues []float64
	OfRows      bool
}

// portraitPoints is odd, so that one point is the centre.
const portraitPoints = 241

// Portrait computes the shape, the spectrum and so many draws of the kernel that [Check] examined.
func (r *Report) Portrait(ctx context.Context, draws int, seed uint64) (*Portrait, error) {
	s, p := r.subject, &Portrait{}
	if s == nil {
		return nil, data.Invalid("the report does not come from a check")
	}
	if line := s.line(ctx, p); line != nil {
		values, vectors := line.eigen()
		p.Matrix, p.Eigenvalues = line.SymDense, values
		if r.Valid {
			p.Draws = drawFunctions(values, vectors, draws, seed)
		}
		if kernel.Stationary(s.kernel) {
			p.Frequencies, p.Transform = s.visibleTransform(p.Xs[1] - p.Xs[0])
		}
	}
	if s.given || p.Matrix == nil {
		m, err := s.matrix(ctx, s.someRows(portraitPoints))
		if err != nil {
			return nil, err
		}
		if _, _, fault := m.fault(); fault == "" {
			p.Eigenvalues, _ = m.eigen()
			if p.OfRows = true; p.Matrix == nil {
				p.Matrix = m.SymDense
			}
		}
	}
	return p, ctx.Err()
}

// line sets the points of p, and returns the matrix on them. It returns nil if it finds no line within the kernel's domain.
func (s *subject) line(ctx context.Context, p *Portrait) *matrix {
	const shrinkings = 12
	if len(s.centre) == 0 {
		return nil
	}
	reach := 3 * s.spread[0]
	if !s.given && (kernel.Stationary(s.kernel) || s.eval(s.centre, s.centre) != s.eval(s.centre, s.along(0, reach))) {
		reach = 6 * halfWidth(s.profile(0), s.spread[0])
	}
	for try := range 2 * shrinkings {
		// Every second try is on the positive side of the centre, for kernels that take nothing else.
		size := math.Ldexp(reach, -try/2)
		offsets := floats.Span(make([]float64, portraitPoints), size*float64(try%2-1), size)
		points := make([][]float64, len(offsets))
		for k, offset := range offsets {
			points[k] = s.along(0, offset)
		}
		d, _ := data.FromRows(points) // they have one width
		d.Columns = s.rows.Columns
		if m, err := s.matrix(ctx, d); err == nil && m.largest <= overflowing {
			floats.AddConst(s.centre[0], offsets)
			if p.Xs, p.Column = offsets, (data.Column{Name: s.rows.ColumnName(0)}); !s.given && p.Column.Name == "1" {
				p.Column.Name = "x"
			} else if d.Columns != nil {
				p.Column = d.Columns[0]
			}
			return m
		}
	}
	return nil
}

// drawFunctions returns Σ zₖ·√λₖ·vₖ for standard normal zₖ.
func drawFunctions(values []float64, vectors [][]float64, count int, seed uint64) (draws [][]float64) {
	random := rand.New(rand.NewPCG(seed, 7))
	for range count {
		f := make([]float64, portraitPoints)
		for k, value := range values {
			floats.AddScaled(f, random.NormFloat64()*math.Sqrt(max(0, value)), vectors[k])
		}
		draws = append(draws, f)
	}
	return draws
}

// visibleTransform returns the transform along the first column, up to where it has died down.
func (s *subject) visibleTransform(step float64) (frequencies, values []float64) {
	const faint, leastPoints = 0.01, 64
	frequencies, values, _ = transform(s.profile(0), step)
	if values == nil {
		return nil, nil
	}
	end, peak := len(values), floats.Norm(values, math.Inf(1))
	for end > leastPoints && math.Abs(values[end-1]) < faint*peak {
		end--
	}
	end = min(len(values), end+end/4)
	return frequencies[:end], values[:end]
}
