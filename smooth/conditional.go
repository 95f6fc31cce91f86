package smooth

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// Conditional estimates the whole density p(t|x) of the target: the Gaussian
// [KDE] of inputs and target together, over that of the inputs (Rosenblatt,
// 1969). Its mean is that of [NadarayaWatson]. Choose it where the target is
// skewed, has a spread that varies, or may take one of several values.
type Conditional struct {
	// Bandwidth has one value for all inputs, or one for each. An infinite one leaves its column out.
	Bandwidth []float64 `json:"bandwidth,omitempty"`
	// TargetBandwidth is in the target's units.
	TargetBandwidth float64 `json:"target_bandwidth,omitempty"`
	// Rule computes the bandwidths that are left out. It defaults to CrossValidated or, with Adjust, to Silverman.
	Rule Rule `json:"rule,omitempty"`
	// Adjust multiplies all bandwidths. It is the field to search with tune.Auto.
	Adjust float64 `json:"adjust,omitempty"`
}

// Task implements [model.Estimator].
func (Conditional) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (c Conditional) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(c.Fit(ctx, d))
}

// Range implements tune.Ranger.
func (Conditional) Range(field string) []float64 { return adjustments(field) }

// Fit keeps the rows of d, and chooses the bandwidths that are not written.
func (c Conditional) Fit(ctx context.Context, d *data.Set) (*ConditionalDensity, error) {
	d, err := trainingRows(ctx, d, c.Task())
	if err != nil {
		return nil, err
	}
	if c, err = c.resolve(ctx, d); err != nil {
		return nil, err
	}
	m := &ConditionalDensity{Settings: c, Rows: kept(d)}
	if err := m.Check(); err != nil {
		return nil, err
	}
	return m, nil
}

func (c Conditional) resolve(ctx context.Context, d *data.Set) (Conditional, error) {
	width, adjust := d.X.Width(), cmp.Or(c.Adjust, 1)
	if !(c.TargetBandwidth >= 0) || math.IsInf(c.TargetBandwidth, 1) {
		return c, data.Invalid("conditional: target_bandwidth is %v; it must be a finite number above 0", c.TargetBandwidth)
	}
	complete := Conditional{Bandwidth: scaled(c.Bandwidth, adjust), TargetBandwidth: c.TargetBandwidth * adjust}
	if len(c.Bandwidth) > 0 && c.TargetBandwidth > 0 {
		return complete, choice{c.Bandwidth, c.Rule, c.Adjust}.check()
	}
	goal := conditionalLikelihood{written: make([]float64, width+1), floor: strayShare / cmp.Or(column{d.Target.Values, d.Weights}.spread(), 1)}
	if goal.written[width] = c.TargetBandwidth; len(c.Bandwidth) > 0 {
		f, err := newFrame(d.X, c.Bandwidth)
		if err != nil {
			return c, err
		}
		copy(goal.written, f.bandwidth)
	}
	h, err := choice{nil, c.Rule, c.Adjust}.orCrossValidated().bandwidth(ctx, withTargetColumn(d), goal)
	if err != nil {
		return c, err
	}
	if len(c.Bandwidth) == 0 {
		complete.Bandwidth = slices.Clip(h[:width])
		replaceZeros(complete.Bandwidth, ignored)
	}
	if complete.TargetBandwidth = cmp.Or(complete.TargetBandwidth, h[width]); complete.TargetBandwidth == 0 {
		return c, data.Invalid("the target is always %v, so nothing tells how wide its density is; write a target_bandwidth", d.Target.Values[0])
	}
	return complete, nil
}
