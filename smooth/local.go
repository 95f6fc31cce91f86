package smooth

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// A localFit is what is fitted to the rows in a window: a constant, or a plane with a penalty on its slopes.
type localFit struct {
	linear bool
	ridge  float64
}

func (f localFit) check() error {
	if !(f.ridge >= 0) || math.IsInf(f.ridge, 1) {
		return data.Invalid("loclinear: ridge is %v; it must be a finite number, 0 or above", f.ridge)
	}
	return nil
}

// momentCount returns the number of moments in d dimensions.
func (f localFit) momentCount(d int) int {
	if !f.linear {
		return 1
	}
	return 1 + 2*d + d*(d+1)/2
}

// moments returns what a local fit needs the means of: y, from the origin, and for a plane also z, y·z and the lower triangle of z·zᵀ.
func (f localFit) moments(points, targets []float64, origin float64) *data.Matrix {
	d := len(points) / len(targets)
	if !f.linear {
		d = 0
	}
	values := simd.Make[float64](len(targets) * f.momentCount(d))[:0]
	for i, y := range targets {
		z := points[i*d:][:d]
		values = append(append(values, y-origin), z...)
		for _, v := range z {
			values = append(values, (y-origin)*v)
		}
		for j, v := range z {
			for _, u := range z[:j+1] {
				values = append(values, v*u)
			}
		}
	}
	return dense(values, f.momentCount(d))
}

// leastVariance, in squared bandwidths, is added to the rows' own in every direction. Where
// one row has nearly all the weight, the plane then levels off at its target.
const leastVariance = 1e-9

// value returns the height of the fit at z, given the means of the moments, which it overwrites, and the sum of the windows.
//
// The plane's is ȳ + cᵀC⁻¹(z − z̄), for the covariances c of z with y and C of z with
// itself. With C = LLᵀ that is ȳ + (L⁻¹c)·(L⁻¹(z − z̄)), built a row of L at a time.
func (f localFit) value(z, means []float64, rows float64) float64 {
	y := means[0]
	if !f.linear {
		return y
	}
	d := len(z)
	centre, cross, triangle := means[1:][:d], means[1+d:][:d], means[1+2*d:]
	line := func(j int) []float64 { return triangle[j*(j+1)/2:][:j+1] }
	away := make([]float64, d)
	for j := range d {
		row := line(j)
		ridge := f.ridge/max(rows, 1e-100) + leastVariance + 1e-14*row[j] // the last is above the rounding of the mean square
		for k := range j {
			row[k] = (row[k] - centre[j]*centre[k] - simd.Dot(row[:k], line(k))) / line(k)[k]
		}
		row[j] = math.Sqrt(max(0, row[j]-centre[j]*centre[j]-simd.Dot(row[:j], row)) + ridge)
		cross[j] = (cross[j] - y*centre[j] - simd.Dot(row[:j], cross)) / row[j]
		away[j] = (z[j] - centre[j] - simd.Dot(row[:j], away)) / row[j]
	}
	return y + simd.Dot(cross, away)
}
