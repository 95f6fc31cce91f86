package smooth

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
)

// An interval is a range of one column. Its ends may be infinite.
type interval struct{ low, high float64 }

func (v interval) holds(x float64) bool { return x >= v.low && x <= v.high }

// intervals returns the bounds of each column, or nil if none is written.
func intervals(lower, upper []float64, width int) ([]interval, error) {
	if len(lower)+len(upper) == 0 {
		return nil, nil
	}
	if len(lower) == 0 {
		lower = []float64{math.Inf(-1)}
	}
	if len(upper) == 0 {
		upper = []float64{math.Inf(1)}
	}
	lower, errLower := perColumn("lower", lower, width)
	upper, errUpper := perColumn("upper", upper, width)
	if err := cmp.Or(errLower, errUpper); err != nil {
		return nil, err
	}
	bounds := make([]interval, width)
	for j := range bounds {
		if bounds[j] = (interval{lower[j], upper[j]}); !(lower[j] < upper[j]) {
			return nil, data.Invalid("lower is %v and upper is %v; lower must be below upper", lower[j], upper[j])
		}
	}
	return bounds, nil
}

// checkInside reports the first cell of d that is out of bounds.
func checkInside(d *data.Set, lower, upper []float64) error {
	bounds, err := intervals(lower, upper, d.X.Width())
	buffer := make([]float64, len(bounds))
	for i := 0; i < d.Len() && bounds != nil; i++ {
		for j, x := range d.X.Row(i).Dense(buffer) {
			if !bounds[j].holds(x) {
				return data.Invalid("%s, column %s: %v is outside the bounds %v to %v", d.Place(i), d.ColumnName(j), x, bounds[j].low, bounds[j].high)
			}
		}
	}
	return err
}

// walls reflect windows at known bounds (Schuster, 1985), so that no mass is lost and a
// flat density stays flat up to them. The density at a point is then the sum of those at its mirror images.
type walls struct {
	// bounds are in the columns' units, and placed in the frame. Both are nil without walls.
	bounds, placed []interval
	// reach returns the distance at which every window has fallen by exp(−drop).
	reach func(drop float64) float64
}

const (
	// imageDrop leaves out images that add less than 1e-10 to a sum.
	imageDrop = 23
	// mostImages allows six columns with two bounds each, or fourteen with one.
	mostImages = 20_000
)

func newWalls(f *frame, lower, upper []float64, reach func(drop float64) float64) (walls, error) {
	bounds, err := intervals(lower, upper, f.width())
	if bounds != nil && f.root != nil {
		err = data.Invalid("kde: a window that leans cannot be reflected; leave out the bounds, or full and covariance")
	}
	w, images := walls{bounds: bounds, reach: reach}, 1.0
	for j, b := range bounds {
		v := interval{f.along(j, b.low), f.along(j, b.high)}
		w.placed = append(w.placed, v)
		if side := v.high - v.low; !math.IsInf(side, 0) {
			images *= 3 + 2*math.Ceil(reach(imageDrop)/side)
		} else if !math.IsInf(v.low, 0) || !math.IsInf(v.high, 0) {
			images *= 2
		}
	}
	if !(images <= mostImages) {
		err = data.Invalid("kde: the windows would be reflected more than %d times; bound fewer columns, or narrow the bandwidth", mostImages)
	}
	return w, err
}

// images visits z, and those of its mirror images that are within reach of v, with their
// distances from v.
func (v interval) images(z, reach float64, visit func(image, gap float64)) {
	visit(z, 0)
	for _, walls := range [][2]float64{{v.low, v.high}, {v.high, v.low}} {
		// Beyond one wall, each image is that of the one before in the next wall of an endless row.
		for image, wall := z, walls[0]; !math.IsInf(wall, 0); wall += walls[0] - walls[1] {
			image = 2*wall - image
			gap := math.Abs(image - walls[0])
			if gap > reach {
				break
			}
			visit(image, gap)
		}
	}
}

// appendImages appends the images of z in the columns from j on that are within reach, but for z itself.
func (w walls) appendImages(images, z []float64, j int, reach float64, moved bool) []float64 {
	if j == len(z) {
		if moved {
			images = append(images, z...)
		}
		return images
	}
	own, v, count := z[j], w.placed[j], 0
	// An image that is farther out than this is faint beside z itself, wherever the rows are.
	limit := v.high - v.low + w.reach(imageDrop)
	v.images(own, min(reach, limit), func(image, gap float64) {
		z[j], count = image, count+1
		images = w.appendImages(images, z, j+1, math.Sqrt(reach*reach-gap*gap), moved || count > 1)
	})
	z[j] = own
	return images
}

// logSums returns for each point the logarithm of the sum at all its images, given a way to get it at single points.
func (w walls) logSums(points []float64, at func(points []float64) ([]float64, error)) ([]float64, error) {
	const batch = 1 << 18 // numbers in the images that are evaluated together
	logs, err := at(points)
	width := len(w.placed)
	for first := 0; first < len(logs) && width > 0 && err == nil; {
		images, ends := []float64(nil), []int{0}
		for i := first; i < len(logs) && len(images) < batch; i++ {
			if z := points[i*width:][:width]; slices.EqualFunc(w.placed, z, interval.holds) {
				images = w.appendImages(images, z, 0, min(farthest, w.reach(imageDrop-logs[i])), false)
			} else {
				logs[i] = math.Inf(-1)
			}
			ends = append(ends, len(images)/width)
		}
		var more []float64
		more, err = at(images)
		for k := 1; k < len(ends) && err == nil; k, first = k+1, first+1 {
			if ends[k] > ends[k-1] {
				logs[first] = floats.LogSumExp([]float64{logs[first], floats.LogSumExp(more[ends[k-1]:ends[k]])})
			}
		}
	}
	return logs, err
}

// cdf returns the probability below z of a distribution on a line that is reflected at the walls.
func (w walls) cdf(line *mixture, z float64) float64 {
	if w.placed == nil {
		return line.cdf(z)
	}
	v, reach := w.placed[0], w.reach(usualDrop)
	if z <= v.low {
		return 0
	}
	if z >= v.high {
		return 1
	}
	// Each image of z sweeps over its own part of the line as z moves up from the lower wall.
	var swept []float64
	side := v.high - v.low
	switch {
	case math.IsInf(v.low, 0):
		swept = append(swept, line.cdf(z), 1-line.cdf(2*v.high-z))
	case math.IsInf(v.high, 0):
		swept = append(swept, line.cdf(z)-line.cdf(2*v.low-z))
	default:
		turns := math.Ceil(reach/(2*side)) + 1
		for k := -turns; k <= turns; k++ {
			swept = append(swept, line.cdf(z+2*k*side)-line.cdf(2*v.low-z+2*k*side))
		}
	}
	return min(max(floats.Sum(swept), 0), 1)
}

// fold reflects a row into the bounds.
func (w walls) fold(x []float64) {
	for j, v := range w.bounds {
		for !v.holds(x[j]) && !math.IsNaN(x[j]) {
			wall := min(max(x[j], v.low), v.high)
			x[j] = wall - (x[j] - wall)
		}
	}
}
