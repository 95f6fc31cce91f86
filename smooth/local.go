package smooth

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// momentCount returns the number of [moments] of a plane in d dimensions.
func momentCount(d int) int { return 1 + 2*d + d*(d+1)/2 }

// moments returns what a local fit needs the means of: y, from the origin, and for a plane also z, y·z and the lower triangle of z·zᵀ.
func moments(linear bool, points, targets []float64, origin float64) *data.Matrix {
	d := len(points) / len(targets)
	if !linear {
		d = 0
	}
	values := simd.Make[float64](len(targets) * momentCount(d))[:0]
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
	return dense(values, momentCount(d))
}

// leastVariance, in squared bandwidths, is added to the rows' own in every direction. Where
// one row has nearly all the weight, the plane then levels off at its target.
const leastVariance = 1e-9

// localValue returns the height at z of the local fit, given the means of the [moments], which it overwrites.
//
// The plane's is ȳ + cᵀC⁻¹(z − z̄), for the covariances c of z with y and C of z with
// itself. With C = LLᵀ that is ȳ + (L⁻¹c)·(L⁻¹(z − z̄)), built a row of L at a time.
func localValue(linear bool, z, means []float64) float64 {
	y := means[0]
	if !linear {
		return y
	}
	d := len(z)
	centre, cross, triangle := means[1:][:d], means[1+d:][:d], means[1+2*d:]
	line := func(j int) []float64 { return triangle[j*(j+1)/2:][:j+1] }
	away := make([]float64, d)
	for j := range d {
		row := line(j)
		ridge := leastVariance + 1e-14*row[j] // above the rounding of the mean square
		for k := range j {
			row[k] = (row[k] - centre[j]*centre[k] - simd.Dot(row[:k], line(k))) / line(k)[k]
		}
		row[j] = math.Sqrt(max(0, row[j]-centre[j]*centre[j]-simd.Dot(row[:j], row)) + ridge)
		cross[j] = (cross[j] - y*centre[j] - simd.Dot(row[:j], cross)) / row[j]
		away[j] = (z[j] - centre[j] - simd.Dot(row[:j], away)) / row[j]
	}
	return y + simd.Dot(cross, away)
}
