package kernel

import "github.com/kernfit/kernfit/data"

// InfPoly is the infinite polynomial 1/(1 − Gamma·x·y) = Σ (Gamma·x·y)ⁿ. It is
// defined only for rows with Gamma·‖x‖² < 1, and any other is refused, in
// training and in prediction. Without a Gamma, the columns are rescaled (see
// [Rescale]), and a [Clip] keeps every new row inside the domain.
type InfPoly struct {
	Gamma float64 `json:"gamma,omitempty"`
}

// Eval returns k(x, y).
func (k InfPoly) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k InfPoly) Form() Form { return Form{Dot, []Step{Affine{-k.Gamma, 1}, Power{-1}}} }

// Resolve implements [Resolver].
func (k InfPoly) Resolve(d *data.Set) (Kernel, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	switch {
	case k.Gamma != 0:
		return k, checkPositive("infpoly", "gamma", k.Gamma)
	case !d.Prepared:
		return Rescale{Kernel: k}.Resolve(d)
	}
	length := greatestLength(d)
	if err := checkSquarable(length); err != nil {
		return nil, err
	}
	return Clip{Kernel: InfPoly{Tidy(0.25 / (length * length))}}.Resolve(d)
}

// CheckRows implements [Restricted].
func (k InfPoly) CheckRows(d *data.Set) error {
	for i := range d.Len() {
		if size := k.Gamma * d.X.Row(i).Dot(d.X.Row(i)); !(size < 1) {
			return data.Invalid("%s: infpoly needs gamma·‖x‖² below 1, but it is %.6g here; lower gamma, or scale the columns down", d.Place(i), size)
		}
	}
	return nil
}

// Parameters implements [Tunable]. The upper bound keeps the rows of the default's [Clip] inside the domain.
func (k InfPoly) Parameters() []Parameter {
	gamma := gammaParameter(k.Gamma)
	gamma.High = 2 * k.Gamma
	return []Parameter{gamma}
}

// WithParameters implements [Tunable].
func (InfPoly) WithParameters(values []float64) Kernel { return InfPoly{values[0]} }
