package smooth

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/kernel"
)

// A Rule computes a bandwidth for each column, in that column's units. Below,
// n counts the rows and d the columns, and s is the lesser of the standard
// deviation and the interquartile range over 1.349.
type Rule string

// The rules.
const (
	// Silverman is 0.9·s·n^(−1/5) for one column, and s·(4/((d+2)·n))^(1/(d+4)) for more (Silverman, 1986).
	Silverman Rule = "silverman"
	// Scott is the standard deviation times n^(−1/(d+4)) (Scott, 1992).
	Scott Rule = "scott"
	// SheatherJones solves for the least squared error, given the roughness of the
	// column's own density (Sheather and Jones, 1991). It suits several peaks.
	SheatherJones Rule = "sj"
	// CrossValidated predicts each row from the others, and goes by
	// the likelihood for a density or by the squared error for a mean.
	CrossValidated Rule = "cv"
)

// Rules lists the rules.
func Rules() []Rule { return []Rule{Silverman, Scott, SheatherJones, CrossValidated} }

// A choice holds the settings that decide a bandwidth.
type choice struct {
	written []float64
	rule    Rule
	adjust  float64
}

func (c choice) check() error {
	switch {
	case c.rule != "" && !slices.Contains(Rules(), c.rule):
		return data.Invalid("unknown rule %q; use one of %v", c.rule, Rules())
	case c.rule != "" && len(c.written) > 0:
		return data.Invalid("give a bandwidth or a rule for it, not both")
	}
	return checkAdjust(c.adjust)
}

func checkAdjust(adjust float64) error {
	if !(adjust >= 0) || math.IsInf(adjust, 1) {
		return data.Invalid("adjust is %v; it must be a finite number above 0", adjust)
	}
	return nil
}

// adjustments is the range of tune.Auto for the field adjust.
func adjustments(field string) (values []float64) {
	for step := 10; step >= -10 && field == "adjust"; step-- {
		values = append(values, kernel.Tidy(math.Exp2(float64(step)/2)))
	}
	return values
}

// orCrossValidated returns the choice with the default rule of a regression.
func (c choice) orCrossValidated() choice {
	if len(c.written) == 0 && c.adjust == 0 {
		c.rule = cmp.Or(c.rule, CrossValidated)
	}
	return c
}

// bandwidth returns the written one, or else the rule's, adjusted. The rule gives 0 to a constant column.
func (c choice) bandwidth(ctx context.Context, d *data.Set, goal criterion) ([]float64, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	if len(c.written) > 0 {
		if least := slices.Min(c.written); !(least > 0) {
			return nil, data.Invalid("a bandwidth is %v; it must be above 0", least)
		}
		return scaled(c.written, cmp.Or(c.adjust, 1)), nil
	}
	h := make([]float64, d.X.Width())
	err := par.Try(len(h), func(j int) error {
		if h[j] = c.rule.apply(ctx, columnOf(d, j), float64(len(h))); !(h[j] <= math.MaxFloat64) {
			return data.Invalid("column %s: its values are too large; divide them by a constant", d.ColumnName(j))
		}
		return ctx.Err()
	})
	if err == nil && c.rule == CrossValidated {
		h, err = crossValidate(ctx, d, h, goal)
	}
	for j := range h {
		h[j] = kernel.Tidy(h[j] * cmp.Or(c.adjust, 1))
	}
	return h, err
}

// apply returns the bandwidth of one of d columns. For CrossValidated it is where the search starts.
func (r Rule) apply(ctx context.Context, c column, d float64) float64 {
	_, n := sampleSize(c.weights, len(c.values))
	switch rate := math.Pow(n, -1/(d+4)); {
	case r == Scott:
		return c.sd() * rate
	case r == SheatherJones:
		return sheatherJones(ctx, c) * math.Pow(n, 0.2) * rate
	case d == 1:
		return 0.9 * c.spread() * rate
	default:
		return c.spread() * math.Pow(4/(d+2), 1/(d+4)) * rate
	}
}

const pointSpreads = 1000

// pointWidth returns the bandwidth of a density's column j that is constant: above rounding, and below any real move.
func pointWidth(d *data.Set, j int) float64 {
	if d.IsCode(j) {
		return 1e-3
	}
	return kernel.Tidy(pointSpreads * kernel.ConstantSpread(d.X.Row(0).At(j)))
}

func errNoSpread(d *data.Set, setting string) error {
	return data.Invalid("the data has no spread (column %s is always %v), so nothing tells how wide its density is; write %s", d.ColumnName(0), d.X.Row(0).At(0), setting)
}

func scaled(values []float64, factor float64) []float64 {
	values = slices.Clone(values)
	for j := range values {
		values[j] *= factor
	}
	return values
}

// replaceZeros sets each 0 in values to what with returns for its position.
func replaceZeros(values []float64, with func(j int) float64) {
	for j, v := range values {
		if v == 0 {
			values[j] = with(j)
		}
	}
}

// ignored is the bandwidth of an input column that has no effect.
func ignored(int) float64 { return math.Inf(1) }
