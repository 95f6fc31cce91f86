package online

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

// A Watch is a fitted [Alarm], or a [Snapshot] of its learner.
type Watch struct {
	Settings Alarm `json:"settings"`
	// Expansion is the mean kernel with the recent rows.
	Expansion *model.Expansion `json:"expansion"`
	Vigil     Vigil            `json:"vigil"`
}

// Snapshot implements [Learner].
func (w *watcher) Snapshot() Snapshot { return w.watch() }

func (w *watcher) watch() *Watch {
	n, lag := w.ring.Len(), w.lag()
	weights := slices.Repeat([]float64{1 / float64(max(1, n-lag))}, n)
	for age := range lag {
		weights[(w.ring.next-1-age+n)%n] = 0
	}
	e := &model.Expansion{Kernel: w.kernel, Rows: w.ring.set(w.Sample), Coefficients: matrixOf([][]float64{weights}), Bias: []float64{0}}
	return &Watch{Settings: w.Alarm, Expansion: e, Vigil: w.clone()}
}

func (v Vigil) clone() Vigil {
	v.Threshold.Recent, v.Threshold.lowest = slices.Clone(v.Threshold.Recent), nil
	return v
}

// Resume implements [Snapshot].
func (w *Watch) Resume() (Learner, error) {
	if err := w.Check(); err != nil {
		return nil, err
	}
	e, budget := w.Expansion, w.Settings.Budget
	r, err := newRing(e.Kernel, w.Vigil.Sample, e.Rows, budget, w.Vigil.Kept%budget)
	return learner(&watcher{Alarm: w.Settings, Vigil: w.Vigil.clone(), kernel: e.Kernel, ring: r}, err)
}

// Check implements [model.Checker].
func (w *Watch) Check() error {
	s, t := w.Settings, w.Vigil.Threshold
	if s.Check() != nil || s.FalseAlarm == 0 || s.Budget == 0 || s.Memory == 0 || w.Vigil.Sample.Check() != nil ||
		w.Expansion == nil || w.Expansion.Outputs() != 1 || t.Count < 0 || len(t.Recent) != min(t.Count, window(s.FalseAlarm)) ||
		!simd.Finite(t.Recent) || !simd.Finite([]float64{t.Level, t.Debt}) {
		return errDamaged
	}
	return w.Expansion.Check()
}

// Estimator implements [model.Model].
func (w *Watch) Estimator() model.Estimator { return w.Settings }

// Support returns the recent rows, their weights and the kernel.
func (w *Watch) Support() *model.Expansion { return w.Expansion }

// Summary implements [model.Model].
func (w *Watch) Summary() model.Summary {
	v := w.Vigil
	learning := &model.Learning{Updates: v.Kept, MarginErrors: v.Alarms, Level: v.Threshold.Level}
	return model.Summary{Rows: v.Seen, Input: v.Sample.Schema(), SupportVectors: w.Expansion.Rows.Len(), Learning: learning}
}

// Predict implements [model.Model]. It gives Score and Novel.
func (w *Watch) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return w.Expansion.Read(ctx, d, w.read)
}

// ForRows implements [model.RowModel].
func (w *Watch) ForRows(...model.Extra) model.RowFunc { return w.Expansion.ReadRows(w.read) }

func (w *Watch) read(p *model.Prediction, densities []float64) {
	for i, density := range densities {
		densities[i] = logOf(density) - w.Vigil.Threshold.Level
	}
	flagNegative(p, densities)
}
