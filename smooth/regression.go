package smooth

import (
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
	return s.fit(ctx, d, false)
}

func (s NadarayaWatson) fit(ctx context.Context, d *data.Set, linear bool) (*Regressor, error) {
	d, err := trainingRows(ctx, d, s.Task())
	if err != nil {
		return nil, err
	}
	if linear {
		if err := checkMemory(ctx, d.Len(), momentCount(d.X.Width())); err != nil {
			return nil, err
		}
	}
	m := &Regressor{Window: s.Window, Linear: linear, Rows: kept(d)}
	if m.Bandwidth, err = (choice{s.Bandwidth, s.Rule, s.Adjust}).orCrossValidated().bandwidth(ctx, d, squaredError{linear}); err != nil {
		return nil, err
	}
	replaceZeros(m.Bandwidth, ignored)
	if err := m.Check(); err != nil {
		return nil, err
	}
	return m, nil
}

// LocalLinear fits a plane to the rows, weighted by a window around the new
// row, and predicts its height there (Stone, 1977; Fan, 1992). Unlike
// [NadarayaWatson], whose fields it has, it does not flatten a slope at the edge
// of the data or where the rows thin out. Its cost grows as the square of the columns.
type LocalLinear NadarayaWatson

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
	return NadarayaWatson(s).fit(ctx, d, true)
}
