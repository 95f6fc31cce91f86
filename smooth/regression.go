package smooth

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// NadarayaWatson predicts the mean of the targets, weighted by a window around
// the new row (Nadaraya, 1964; Watson, 1964). It never leaves their range: in
// gaps and far outside the rows it gives the target of the nearest.
type NadarayaWatson struct {
	// Bandwidth has one value for all columns, or one for each. An infinite one leaves its column out.
	Bandwidth []float64 `json:"bandwidth,omitempty"`
	// Window gives way to the Gaussian at a row that it leaves without neighbours.
	Window Window `json:"window,omitempty"`
	// Rule computes a bandwidth that is left out. It defaults to CrossValidated or, with Adjust, to Silverman.
	Rule Rule `json:"rule,omitempty"`
	// Adjust multiplies the bandwidth. It is the field to search with tune.Auto.
	Adjust float64 `json:"adjust,omitempty"`
}

// Task implements [model.Estimator].
func (NadarayaWatson) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (s NadarayaWatson) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

// Range implements tune.Ranger.
func (NadarayaWatson) Range(field string) []float64 { return adjustments(field) }

// Fit keeps the rows of d, and chooses a bandwidth if none is written.
func (s NadarayaWatson) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	return (&Regressor{Window: s.Window}).fit(ctx, d, choice{s.Bandwidth, s.Rule, s.Adjust})
}

// LocalLinear fits a plane to the rows, weighted by a window around the new
// row, and predicts its height there (Stone, 1977; Fan, 1992). Unlike
// [NadarayaWatson], whose fields it shares, it does not flatten a slope at the
// edge of the data. Its cost grows as the square of the columns.
type LocalLinear struct {
	Bandwidth []float64 `json:"bandwidth,omitempty"`
	Window    Window    `json:"window,omitempty"`
	Rule      Rule      `json:"rule,omitempty"`
	Adjust    float64   `json:"adjust,omitempty"`
	// Ridge penalises the squared rise of the plane over one bandwidth, beside the squared errors of rows at
	// the window's centre. It keeps a few close rows from tipping the plane (Seifert and Gasser, 2000). It defaults to 0.1.
	Ridge *float64 `json:"ridge,omitempty"`
}

// Task implements [model.Estimator].
func (LocalLinear) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (s LocalLinear) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

// Range implements tune.Ranger.
func (LocalLinear) Range(field string) []float64 { return adjustments(field) }

// Fit keeps the rows of d, and chooses a bandwidth if none is written.
func (s LocalLinear) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	m := &Regressor{Window: s.Window, Linear: true, Ridge: *cmp.Or(s.Ridge, new(0.1))}
	return m.fit(ctx, d, choice{s.Bandwidth, s.Rule, s.Adjust})
}

// fit fills in the rows and the bandwidth.
func (m *Regressor) fit(ctx context.Context, d *data.Set, c choice) (*Regressor, error) {
	d, err := trainingRows(ctx, d, model.Regression)
	if err != nil {
		return nil, err
	}
	if len(c.written) == 0 {
		if err := d.CheckTame("a bandwidth"); err != nil {
			return nil, err
		}
	}
	local := localFit{m.Linear, m.Ridge}
	if err := cmp.Or(local.check(), checkMemory(ctx, d.Len(), local.momentCount(d.X.Width()))); err != nil {
		return nil, err
	}
	if m.Bandwidth, err = c.orCrossValidated().bandwidth(ctx, d, squaredError{local}); err != nil {
		return nil, err
	}
	replaceZeros(m.Bandwidth, ignored)
	m.Rows = kept(d)
	if err := m.Check(); err != nil {
		return nil, err
	}
	return m, nil
}
