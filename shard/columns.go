package shard

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

func init() { Register[describing]() }

// Columns describes the cells of the numeric columns that are not missing.
type Columns struct {
	// Weight is that of those cells.
	Weight, Mean, Spread, Least, Most []float64
}

// Spreads is [data.Matrix.Spreads] under the rows' own weights.
func (c *Columns) Spreads([]float64) (mean, spread []float64) {
	return slices.Clone(c.Mean), slices.Clone(c.Spread)
}

// Extremes is [data.Matrix.Extremes].
func (c *Columns) Extremes() (least, most []float64) {
	return slices.Clone(c.Least), slices.Clone(c.Most)
}

// Columns describes the inputs of all the rows, in one pass.
func (s *Set) Columns(ctx context.Context) (*Columns, error) {
	all, err := s.describe(ctx)
	return &all.Inputs, err
}

// A description also has the first target, if that is numeric.
type description struct{ Inputs, Target Columns }

func (s *Set) describe(ctx context.Context) (all description, err error) {
	started := false
	err = Each(ctx, "measuring columns", s, describing{}, func(part description) error {
		if !started {
			all, started = part, true
			return nil
		}
		all.Inputs.add(part.Inputs)
		all.Target.add(part.Target)
		return nil
	})
	return all, err
}

// add pools means and variances as Chan, Golub and LeVeque (1983) do, so that an offset costs no digits.
func (c *Columns) add(other Columns) {
	for j, w := range other.Weight {
		c.Least[j], c.Most[j] = min(c.Least[j], other.Least[j]), max(c.Most[j], other.Most[j])
		if w == 0 {
			continue
		}
		c.Weight[j] += w
		share, gap := w/c.Weight[j], other.Mean[j]-c.Mean[j]
		c.Spread[j] = math.Hypot(math.Sqrt(1-share)*c.Spread[j], math.Sqrt(share)*math.Hypot(other.Spread[j], math.Sqrt(1-share)*gap))
		if c.Mean[j] += share * gap; data.OnlyRounding(c.Spread[j], c.Mean[j]) {
			c.Spread[j] = 0
		}
	}
}

type describing struct{}

func (describing) Over(_ context.Context, d *data.Set) (part description, _ error) {
	if y := targets(d); y != nil {
		part.Target = describe(d.WithX(y, nil))
	}
	part.Inputs = describe(d)
	return part, nil
}

// targets returns a numeric target as a column, and nil for any other.
func targets(d *data.Set) *data.Matrix {
	if d.Target == nil || d.Target.Labels != nil {
		return nil
	}
	y, _ := data.NewDense(d.Len(), 1, d.Target.Values) // there is one for each row
	return y
}

func describe(d *data.Set) (c Columns) {
	c.Mean, c.Spread = d.X.Spreads(d.Weights)
	c.Least, c.Most = d.X.Extremes()
	missing, total := make([]float64, d.X.Width()), 0.0
	for i := range d.Len() {
		total += d.Weight(i)
		row := d.X.Row(i)
		for k, x := range row.Values {
			if math.IsNaN(x) {
				missing[row.Column(k)] += d.Weight(i)
			}
		}
	}
	for _, w := range missing {
		c.Weight = append(c.Weight, total-w)
	}
	return c
}
