package kernel

import (
	"cmp"
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
)

// squarable bounds a size, and its inverse, whose square leaves room for sums and searches.
const squarable = 1e140

// resolveWidth returns the kernel that with makes for the [Spread] of d: behind a
// [Rescale], and for the spread of the rescaled columns, unless d is Prepared.
func resolveWidth(d *data.Set, of Statistic, with func(spread float64) Kernel) (Kernel, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if d.Prepared {
		size := usualSize(d, of)
		return with(size * size), checkSquarable(size)
	}
	var k Rescale
	columns, err := k.measure(d)
	if err != nil {
		return nil, err
	}
	size := columns.sizeAfter(k, of)
	k.Kernel = with(size * size)
	k.guard(columns)
	return k, checkSquarable(size)
}

// ResolveLength is Resolve for a kernel that is complete but for its first parameter, a [LengthParameter].
// The default is the root of the rescaled columns' total variance. Errors call the kernel by name.
func ResolveLength(k Tunable, name string, d *data.Set) (Kernel, error) {
	values := Values(ownParameters(k))
	switch {
	case len(values) == 0:
		return nil, data.Invalid("%s: the kernel has no parameter to be its length", name)
	case values[0] != 0:
		return k, checkPositive(name, "length", values[0])
	}
	return resolveWidth(d, SquaredDistance, func(spread float64) Kernel {
		values[0] = Tidy(math.Sqrt(spread))
		return k.WithParameters(values)
	})
}

// hasWidth reports whether k is known to resolve without reading its rows.
func hasWidth(k Kernel) bool {
	switch k.(type) {
	case Linear, Form:
		return true
	case RBF, Laplace, Matern, RationalQuadratic, Poly, Tanh:
		return ownParameters(k)[0].Fixed
	}
	return false
}

// Spread returns the usual size of a statistic on d: the columns' total variance, without
// wild cells, for SquaredDistance, and the mean of ‖x‖² for Dot. It is 1 for rows that
// have none, and 0 or infinite only for values that cannot be squared.
func Spread(d *data.Set, of Statistic) float64 {
	size := usualSize(d, of)
	return size * size
}

// usualSize is the root of [Spread], in any unit.
func usualSize(d *data.Set, of Statistic) float64 {
	mean, spread := d.X.Spreads(d.Weights)
	if of == Dot {
		return cmp.Or(math.Hypot(floats.Norm(mean, 2), floats.Norm(spread, 2)), 1)
	}
	_, spread = withoutWild(d, mean, spread)
	return cmp.Or(floats.Norm(spread, 2), 1)
}

func checkSquarable(size float64) error {
	if !(size < squarable && size > 1/squarable) {
		return data.Invalid("the columns' values are about %.0e, too large or too small to square; put a step such as tame or standardize first", size)
	}
	return nil
}

// Tidy rounds a computed default to six digits, which keeps a complete spec readable.
func Tidy(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64) // what was just formatted parses
	return rounded
}
