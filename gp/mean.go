package gp

import (
	"math"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A Mean is a prior mean: [Constant], [Trend], or the result of [Fixed].
type Mean string

// The means that are estimated. The error bars allow for the error of the estimate.
const (
	// Constant is an unknown level.
	Constant Mean = "const"
	// Trend is an unknown level, and a slope for each numeric column.
	Trend Mean = "linear"
)

// Fixed returns the mean that is x everywhere.
func Fixed(x float64) Mean { return Mean(data.NumberLabel(x)) }

// Check reports a mean that is neither a number nor a known word.
func (m Mean) Check() error {
	_, _, err := m.resolve()
	return err
}

// resolve returns the mean in its usual spelling, and its value if it is fixed.
func (m Mean) resolve() (Mean, *float64, error) {
	switch word := Mean(strings.ToLower(string(m))); word {
	case "", Constant:
		return Constant, nil, nil
	case Trend:
		return Trend, nil, nil
	}
	x, err := strconv.ParseFloat(string(m), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return "", nil, data.Invalid("mean is %q; it must be a finite number, const or linear", string(m))
	}
	return Fixed(x), &x, nil
}

// slopes returns the kernel of a plane whose slope along each of the rescaled columns has the given variance.
func slopes(d *data.Set, variance float64) (kernel.Kernel, error) {
	if d.X.Width() == 0 {
		return nil, data.Invalid("mean=linear needs a numeric column")
	}
	numbers := *d
	numbers.Text = nil
	return kernel.Resolve(kernel.Scaled{Kernel: kernel.Rescale{Kernel: kernel.Linear{}}, Factor: kernel.Tidy(variance)}, &numbers)
}
