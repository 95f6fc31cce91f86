package kernel

import (
	"cmp"

	"github.com/kernfit/kernfit/data"
)

// Chi2 is the kernel exp(−Gamma·Σ (xⱼ − yⱼ)²/(xⱼ + yⱼ)), for histograms and counts.
// It refuses negative values. The columns share a unit, so none is rescaled, and
// Gamma defaults to one over twice the mean of that sum between a row and the mean row.
type Chi2 struct {
	Gamma float64 `json:"gamma,omitempty"`
}

// Eval returns k(x, y).
func (k Chi2) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k Chi2) Form() Form { return Form{ChiSquared, []Step{Exp{-k.Gamma}}} }

// Resolve implements [Resolver].
func (k Chi2) Resolve(d *data.Set) (Kernel, error) {
	if err := k.CheckRows(d); err != nil || k.Gamma != 0 {
		return k, cmp.Or(err, checkPositive("chi2", "gamma", k.Gamma))
	}
	mean, _ := d.X.Spreads(d.Weights)
	ofZeros, total, weight := chiSquared(data.Vector{}, data.Vector{Values: mean}), 0.0, 0.0
	for i := range d.Len() {
		row, sum := d.X.Row(i), ofZeros
		for at, x := range row.Values {
			if m := mean[row.Column(at)]; x > 0 {
				sum += (x-m)/(x+m)*(x-m) - m
			}
		}
		total, weight = total+d.Weight(i)*sum, weight+d.Weight(i)
	}
	if !(total > 1e-12*ofZeros*weight) { // all rows are alike
		return Chi2{1}, nil
	}
	return Chi2{Tidy(weight / (2 * total))}, nil
}

// CheckRows implements [Restricted].
func (Chi2) CheckRows(d *data.Set) error {
	if err := d.Check(); err != nil {
		return err
	}
	for i := range d.Len() {
		row := d.X.Row(i)
		for at, x := range row.Values {
			if x < 0 {
				return data.Invalid("%s, column %s: the value is %v, and chi2 takes no negative ones", d.Place(i), d.ColumnName(row.Column(at)), x)
			}
		}
	}
	return nil
}

// Parameters implements [Tunable].
func (k Chi2) Parameters() []Parameter { return []Parameter{gammaParameter(k.Gamma)} }

// WithParameters implements [Tunable].
func (Chi2) WithParameters(values []float64) Kernel { return Chi2{values[0]} }

func chiSquared(x, y data.Vector) (sum float64) {
	x.Zip(y, func(a, b float64) {
		if a != b {
			sum += (a - b) / (a + b) * (a - b)
		}
	})
	return sum
}
