package prep

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A FeatureMap computes new columns from the numbers of one row. To be saved
// with a model, its type needs a name from [model.Register].
type FeatureMap interface {
	// Features returns the same number of values for every x. It must not change
	// or keep x, and must be safe for concurrent use.
	Features(x []float64) []float64
}

// Func makes a [FeatureMap] of a function. A model that holds one cannot be saved.
type Func func(x []float64) []float64

// Features returns f(x).
func (f Func) Features(x []float64) []float64 { return f(x) }

// Map replaces the numeric columns by the user's own features.
type Map struct {
	With FeatureMap `json:"with"`
	// Names has a name for each feature. Left out, they are known by number.
	Names []string `json:"names,omitempty"`
}

// Fit implements [Step].
func (m Map) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	d, err := numericRows(ctx, d)
	if err != nil {
		return nil, err
	}
	fitted := &Mapping{Map: m, Inputs: d.X.Width()}
	if f, isFunc := m.With.(Func); m.With != nil && (!isFunc || f != nil) {
		fitted.Outputs = len(m.features(d.X.Row(0), make([]float64, d.X.Width())))
	}
	return fitted, fitted.Check()
}

func (m Map) features(row data.Vector, scratch []float64) []float64 {
	return m.With.Features(slices.Clip(row.Dense(scratch))) // an append must not reach the next row
}

// Mapping is the transform of [Map].
type Mapping struct {
	Map     Map `json:"map"`
	Inputs  int `json:"inputs"`
	Outputs int `json:"outputs"`
}

// Check implements [model.Checker].
func (m *Mapping) Check() error {
	switch {
	case m.Map.With == nil || m.Outputs < 1 || m.Inputs < 0:
		return data.Invalid("map: it needs a feature map that returns at least one value")
	case len(m.Map.Names) > 0 && len(m.Map.Names) != m.Outputs:
		return data.Invalid("map: there are %d names for %d features", len(m.Map.Names), m.Outputs)
	}
	return nil
}

// Apply implements [Transform].
func (m *Mapping) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := checkWidth(d, m.Inputs); err != nil {
		return nil, err
	}
	d = resized(d, m.Inputs)
	x, err := mapRows(ctx, d.X, m.Outputs, m.Inputs+m.Outputs, func(i int, scratch, out []float64) error {
		features := m.Map.features(d.X.Row(i), scratch)
		if len(features) != len(out) {
			return data.Invalid("%s: the feature map returned %d values, and %d for the first training row", d.Place(i), len(features), len(out))
		}
		copy(out, features)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var columns []data.Column
	for _, name := range m.Map.Names {
		columns = append(columns, data.Column{Name: name})
	}
	d = withFeatures(d, x, columns)
	return d, d.CheckFinite()
}
