package report

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
)

// A space measures rows from their mean, in units that make their columns comparable. Sparse rows stay sparse.
type space struct {
	rows        *data.Set
	mean, scale []float64 // a coordinate is (x − mean)·scale; a column that does not vary has scale 0
	random      *rand.Rand
}

func newSpace(d *data.Set, random *rand.Rand) *space {
	s := &space{rows: d, random: random}
	s.mean, s.scale = d.X.Spreads(nil)
	for j, spread := range s.scale {
		if s.scale[j] = float64(indicator(spread > 0)); spread > 0 && !d.Prepared && !d.IsCode(j) && d.X.Width() <= widest {
			s.scale[j] = 1 / spread
		}
	}
	return s
}

// along returns the coordinate of each row of d in a direction.
func (s *space) along(direction []float64, d *data.Set) []float64 {
	weights := floats.MulTo(make([]float64, len(direction)), direction, s.scale)
	origin := floats.Dot(weights, s.mean)
	return each(upTo(d.Len()), func(i int) float64 {
		row, _ := d.X.Row(i).Split(len(weights))
		return row.DotDense(weights) - origin
	})
}

// direction returns the unit vector, at right angles to an earlier one if that is
// given, along which the centres of groups of rows vary most. Where there are no groups, or too
// few to give a direction, each row is a group. It is found by power iteration.
func (s *space) direction(groups []int, earlier []float64) []float64 {
	const iterations = 40
	if len(slices.Compact(slices.Sorted(slices.Values(groups)))) < 2+indicator(earlier != nil) {
		groups = upTo(s.rows.Len())
	}
	v := each(s.scale, func(float64) float64 { return s.random.NormFloat64() })
	for range iterations {
		sums, sizes := make([]float64, slices.Max(groups)+1), make([]float64, slices.Max(groups)+1)
		for i, t := range s.along(v, s.rows) {
			sums[groups[i]] += t
			sizes[groups[i]]++
		}
		clear(v)
		for i, g := range groups { // the factors sum to 0, so the mean drops out
			s.rows.X.Row(i).AddTo(v, sums[g]/sizes[g])
		}
		if floats.Mul(v, s.scale); earlier != nil {
			floats.AddScaled(v, -floats.Dot(v, earlier), earlier)
		}
		if norm := floats.Norm(v, 2); norm > 0 {
			floats.Scale(1/norm, v)
		}
	}
	return v
}

// points returns the rows that lie at some coordinates in the plane of two directions through the mean.
func (s *space) points(first, second, xs, ys []float64) *data.Set {
	values := slices.Repeat(s.mean, len(xs))
	for i, x := range xs {
		for j, scale := range s.scale {
			if scale > 0 {
				values[i*len(s.mean)+j] += (x*first[j] + ys[i]*second[j]) / scale
			}
		}
	}
	x, _ := data.NewDense(len(xs), len(s.mean), values) // the shapes fit
	return &data.Set{X: x, Columns: s.rows.Columns, Numbering: s.rows.Numbering, Prepared: s.rows.Prepared}
}
