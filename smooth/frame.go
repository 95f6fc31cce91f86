package smooth

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A frame measures rows in bandwidths, so that every window is round and has variance 1.
type frame struct {
	// origin is each column's median, roughly, so that neither an offset nor an outlier costs digits.
	origin            []float64
	bandwidth, factor []float64
	// root is the Cholesky factor of the window's correlation, by rows, or nil if it has none.
	root []float64
	// pinned lists the columns in which the density is a point mass.
	pinned []int
}

// farthest bounds coordinates, so that squared distances are finite.
const farthest = 1e150

// farMove is the distance that any move in a pinned column counts as. It lowers a log density by 800.
const farMove = 40

// newFrame takes a bandwidth for all columns, or for each. An infinite one leaves its column out.
func newFrame(x *data.Matrix, bandwidth []float64) (*frame, error) {
	bandwidth, err := perColumn("bandwidth", bandwidth, x.Width())
	if err != nil {
		return nil, err
	}
	f := &frame{origin: roughMedians(x), bandwidth: bandwidth, factor: make([]float64, len(bandwidth))}
	for j, h := range bandwidth {
		if !(h > 0) || math.IsInf(1/h, 0) {
			return nil, data.Invalid("a bandwidth is %v; it must be above 0", h)
		}
		f.factor[j] = 1 / h
	}
	return f, nil
}

// newFullFrame takes the covariance of the window, by rows.
func newFullFrame(x *data.Matrix, covariance []float64) (*frame, error) {
	d := x.Width()
	if len(covariance) != d*d {
		return nil, data.Invalid("covariance has %d values; for %d columns it takes %d, row after row", len(covariance), d, d*d)
	}
	bandwidth, correlation := make([]float64, d), mat.NewDense(d, d, slices.Clone(covariance))
	for j := range bandwidth {
		bandwidth[j] = math.Sqrt(covariance[j*d+j])
	}
	correlation.Apply(func(i, j int, c float64) float64 { return c / bandwidth[i] / bandwidth[j] }, correlation)
	var factors mat.Cholesky
	if values := correlation.RawMatrix().Data; !simd.Finite(values) || !mat.EqualApprox(correlation, correlation.T(), 1e-9) ||
		!factors.Factorize(mat.NewSymDense(d, values)) || factors.Cond() > 1e13 {
		return nil, data.Invalid("the covariance is not symmetric and positive definite")
	}
	f, err := newFrame(x, bandwidth)
	if err == nil {
		f.root = mat.DenseCopyOf(factors.RawU().T()).RawMatrix().Data
	}
	return f, err
}

// roughMedians returns the median of each column in a few rows.
func roughMedians(x *data.Matrix) []float64 {
	const rows = 11
	sample, width := evenSample(x, rows), x.Width()
	table := sample.Dense(0, sample.Len(), make([]float64, sample.Len()*width))
	medians, values := make([]float64, width), make([]float64, sample.Len())
	for j := range medians {
		for i := range values {
			values[i] = table[i*width+j]
		}
		slices.Sort(values)
		medians[j] = values[len(values)/2]
	}
	return medians
}

// evenSample returns at most so many rows of x, evenly spread.
func evenSample(x *data.Matrix, most int) *data.Matrix { return x.Subset(data.Spaced(x.Len(), most)) }

func (f *frame) width() int { return len(f.origin) }

// upright reports whether the window is not correlated between column j and any other.
func (f *frame) upright(j int) bool {
	for k := 0; f.root != nil && k < f.width(); k++ {
		if k != j && f.root[max(j, k)*f.width()+min(j, k)] != 0 {
			return false
		}
	}
	return true
}

// logVolume returns the logarithm of the frame's unit of volume.
func (f *frame) logVolume() (sum float64) {
	for j, h := range f.bandwidth {
		if sum += math.Log(h); f.root != nil {
			sum += math.Log(f.root[j*f.width()+j])
		}
	}
	return sum
}

// along returns the coordinate of a value of column j, in a frame without correlation.
func (f *frame) along(j int, x float64) float64 { return (x - f.origin[j]) * f.factor[j] }

// place sets z to the coordinates of a row.
func (f *frame) place(z, x []float64) {
	simd.Rescale(z, x, f.origin, f.factor)
	for _, j := range f.pinned {
		z[j] = min(max(z[j], -farMove), farMove)
	}
	if f.root != nil {
		for j := range z {
			line := f.root[j*len(z):]
			z[j] = (z[j] - simd.Dot(z[:j], line)) / line[j]
		}
	}
}

// unscale turns a move z in the frame into one in the columns' own units.
func (f *frame) unscale(z []float64) {
	for j := range slices.Backward(z) {
		if f.root != nil {
			z[j] = simd.Dot(z[:j+1], f.root[j*len(z):])
		}
		z[j] *= f.bandwidth[j]
	}
}

// points returns the coordinates of the rows of d, one row after another.
func (f *frame) points(d *data.Set) ([]float64, error) {
	width := f.width()
	points := simd.Make[float64](d.Len() * width)
	par.Ranges(d.Len(), par.Grain(width), func(from, to int) {
		eachRow(d.X, from, to, width, func(i int, x []float64) { f.place(points[i*width:][:width], x) })
	})
	if simd.Dot(points, points) <= farthest*farthest {
		return points, nil
	}
	if at := slices.IndexFunc(points, func(z float64) bool { return !(math.Abs(z) <= farthest) }); at >= 0 {
		return nil, cmp.Or(d.CheckFinite(), data.Invalid("%s, column %s: the value is more than %g bandwidths from the others", d.Place(at/width), d.ColumnName(at%width), farthest))
	}
	return points, nil
}

// queries is [frame.points] for rows that are first matched to the columns of the training rows.
func (f *frame) queries(training, d *data.Set) ([]float64, error) {
	d, err := training.Schema().Align(d)
	if err != nil {
		return nil, err
	}
	return f.points(d)
}
