package gram

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// emptyColumns is the number of columns per stored value past which χ² is quicker by pairs of sparse rows.
const emptyColumns = 100

// encodeChiSquared stores rows, which have no negative value, as floats that are nudged off zero.
func encodeChiSquared[T simd.Float](d *data.Set) *encoded[T] {
	width, routines := max(1, d.X.Width()), simd.For[T]()
	if d.Len()*width > emptyColumns*d.X.Stored() {
		return nil
	}
	nudge := make([]float64, width)
	for j := range nudge {
		nudge[j] = -math.Pow(largest[T](), -2)
	}
	l := &layout[T]{product: routines.ChiSquares, width: width, depth: width, stride: simd.Stride[T](width)}
	l.write = func(s *dense[T], i int, x []float64, beyond float64, _ []int16) {
		if s.norms[i] = math.Sqrt(routines.Center(s.row(i), x, nudge)); !(s.norms[i] <= largest[T]()) || beyond > 0 {
			s.norms[i] = -1
		}
	}
	s := reuse[dense[T]](l.Encode(nil, d))
	if !fitsAll[T](s, d.Len()) {
		return nil
	}
	// χ² is close to the squared distance between the rows' roots, whose squared norms are the rows' sums.
	r, spread := radiiOf(s.norms), math.Sqrt(float64(width))
	return &encoded[T]{s, d, noiseOf[T](radii{r.mean * spread, r.largest * spread}, fromDifferences[T](float64(width)))}
}
