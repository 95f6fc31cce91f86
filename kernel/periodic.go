package kernel

import (
	"cmp"
	"errors"
	"math"

	"github.com/kernfit/kernfit/data"
)

// Periodic is the kernel exp(−2 Σ sin²(π(xⱼ − yⱼ)/Period)/Length²). It is the
// Gaussian kernel on a circle for each column, and so is valid in any dimension.
//
// Length has no unit, and defaults to the root of the number of columns.
// Without a Period, the columns are rescaled (see [Rescale]), and it is that of
// the target's strongest cycle along a single column, or else eight times their spread.
type Periodic struct {
	Period float64 `json:"period,omitempty"`
	Length float64 `json:"length,omitempty"`
}

// Eval returns k(x, y).
func (k Periodic) Eval(x, y data.Row) float64 {
	sum := 0.0
	x.Zip(y.Vector, func(a, b float64) {
		sine := math.Sin(math.Pi * k.turn(a-b))
		sum += sine * sine
	})
	return math.Exp(-2 * sum / (k.Length * k.Length))
}

// turn returns the phase of x, in periods. The remainder is exact, however large x is.
func (k Periodic) turn(x float64) float64 {
	return math.FMA(-math.Round(x/k.Period), k.Period, x) / k.Period
}

// Embed implements [Embedding]. Each circle passes through the origin at x = 0,
// so that sparse rows stay sparse and may have any width.
func (k Periodic) Embed(d *data.Set) (*data.Set, error) {
	starts, index, values := d.X.Arrays()
	points, places := make([]float64, 2*len(values)), make([]int32, 0, 2*len(index))
	for at, x := range values {
		sin, cos := math.Sincos(2 * math.Pi * k.turn(x))
		points[2*at], points[2*at+1] = sin, 1-cos
	}
	if !d.X.IsSparse() {
		x, err := data.NewDense(d.Len(), 2*d.X.Width(), points)
		return d.WithX(x, nil), err
	}
	for _, j := range index {
		places = append(places, 2*j, 2*j+1)
	}
	doubled := make([]int, len(starts))
	for i, start := range starts {
		doubled[i] = 2 * start
	}
	x, err := data.NewSparse(2*d.X.Width(), doubled, places, points)
	return d.WithX(x, nil), err
}

// Inner implements [Embedding].
func (k Periodic) Inner() Kernel { return RBF{Length: k.Length} }

// WithInner implements [Embedding].
func (k Periodic) WithInner(inner Kernel) Kernel {
	gaussian, _ := inner.(RBF)
	return Periodic{k.Period, gaussian.Length}
}

// Resolve implements [Resolver].
func (k Periodic) Resolve(d *data.Set) (Kernel, error) {
	if err := checkNumeric(d); err != nil {
		return nil, err
	}
	if k.Period == 0 && !d.Prepared {
		return Rescale{Kernel: k}.Resolve(d)
	}
	if k.Period == 0 {
		k.Period = Tidy(defaultPeriod(d))
	}
	k.Length = cmp.Or(k.Length, Tidy(math.Sqrt(float64(d.X.Width()))))
	return k, errors.Join(checkPositive("periodic", "period", k.Period), checkPositive("periodic", "length", k.Length))
}

// Parameters implements [Tunable].
func (k Periodic) Parameters() []Parameter { return []Parameter{positive("period", k.Period, reach)} }

// WithParameters implements [Tunable].
func (k Periodic) WithParameters(values []float64) Kernel { return Periodic{values[0], k.Length} }

// Tangents implements [Warp].
func (k Periodic) Tangents(d *data.Set) []Tangent {
	var tangents []Tangent
	for j := range d.X.Width() {
		ofSine, ofCosine := make([]float64, d.Len()), make([]float64, d.Len())
		for i := range d.Len() {
			x := d.X.Row(i).At(j)
			sin, cos := math.Sincos(2 * math.Pi * k.turn(x))
			rate := -2 * math.Pi * x / k.Period / k.Period
			ofSine[i], ofCosine[i] = rate*cos, rate*sin
		}
		tangents = append(tangents, Tangent{0, 2 * j, ofSine}, Tangent{0, 2*j + 1, ofCosine})
	}
	return tangents
}
