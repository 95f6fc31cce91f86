package exchange

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

// laplaceRadius is the half-width, in scales of a Laplace distribution, of the interval that holds a share of it.
func laplaceRadius(coverage float64) float64 { return -math.Log1p(-coverage) }

// FromLIBSVM returns a model that predicts what svm-scale with m's Range and
// then svm-predict do. Where m has probabilities, that is svm-predict -b 1; a
// regressor's become intervals. The file does not record C, ν or ε, so the settings leave them out.
func FromLIBSVM(ctx context.Context, m *libsvm.Model) (*pipeline.Model, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	if len(m.Labels) == 1 {
		return nil, data.Invalid("the model has only the class %d; a classifier needs at least two", m.Labels[0])
	}
	if m.DensityMarks != nil {
		job.Notice(ctx, "a one-class model's probabilities are left out; its scores and alarms are the same")
	}
	e, rows := m.Expansion, *m.Expansion.Rows
	if rows.Numbering == data.Fixed {
		rows.Numbering = data.FromOne
	}
	f := foreign{
		settings: settingsOf(m.Type, e.Kernel, hyper{}), class: m.Class, sigmoids: m.Sigmoids,
		expansion: &model.Expansion{Kernel: e.Kernel, Rows: &rows, Coefficients: e.Coefficients, Bias: e.Bias},
		input:     data.Schema{Width: rows.X.Width(), Numbering: rows.Numbering},
	}
	for _, label := range m.Labels {
		f.classes = append(f.classes, strconv.Itoa(label))
	}
	if m.Sigma != nil {
		f.radius = *m.Sigma * laplaceRadius(calibrate.DefaultCoverage)
	}
	if m.Range != nil {
		if err := f.scaleBy(m.Range); err != nil {
			return nil, err
		}
	}
	return f.native()
}

// hyper holds the settings of a fit, with 0 for those that are not known.
type hyper struct {
	C       float64  `json:"C"`
	Nu      float64  `json:"nu"`
	Epsilon *float64 `json:"epsilon"`
}

func settingsOf(t libsvm.Type, k kernel.Kernel, h hyper) model.Estimator {
	return [...]model.Estimator{
		libsvm.CSVC:       svm.SVC{C: h.C, Kernel: k},
		libsvm.NuSVC:      svm.NuSVC{Nu: h.Nu, Kernel: k},
		libsvm.OneClass:   svm.OneClass{Nu: h.Nu, Kernel: k},
		libsvm.EpsilonSVR: svm.SVR{C: h.C, Epsilon: h.Epsilon, Kernel: k},
		libsvm.NuSVR:      svm.NuSVR{C: h.C, Nu: h.Nu, Kernel: k},
	}[t]
}

// scaleBy puts a range in front of the model, and undoes its scaling of a regressor's target.
func (f *foreign) scaleBy(r *libsvm.Range) (err error) {
	if err := r.Check(); err != nil {
		return err
	}
	rows := f.expansion.Rows
	if rows.Numbering == data.FromZero || slices.ContainsFunc(r.Features, func(f libsvm.Feature) bool { return f.Index == 0 }) {
		return data.Invalid("svm-scale numbers features from 1, but the model or its range file has index 0")
	}
	if _, stored := f.expansion.Kernel.(kernel.Precomputed); stored {
		return data.Invalid("a model with a precomputed kernel takes no range file")
	}
	var scaled []int // the columns that the range has
	for _, feature := range r.Features {
		f.input.Width, scaled = max(f.input.Width, feature.Index), append(scaled, feature.Index-1)
	}
	if j := firstOutside(rows.X, scaled); j >= 0 {
		return data.Invalid("the model uses feature %d, which the range file drops; they do not belong together", j+1)
	}
	var columns []int // those of the input that the scaling takes
	if data.Zeros(0, f.input.Width).IsHollow() && 2*len(scaled) < f.input.Width {
		f.scalings = []prep.Transform{&prep.Narrowing{Used: scaled, Numbering: rows.Numbering}}
		columns, rows.Numbering = append(slices.Clone(scaled), f.input.Width), data.Fixed
	} else {
		columns = data.Positions[int](0, f.input.Width)
	}
	a := &prep.Affine{Origin: make([]float64, len(columns)), Factor: make([]float64, len(columns))}
	for _, feature := range r.Features {
		j, _ := slices.BinarySearch(columns, feature.Index-1)
		a.Origin[j], a.Factor[j] = affineOf(libsvm.Mapping{From: feature.Interval, To: r.To})
	}
	rows.X = rows.X.Select(columns)
	f.steps, f.scalings = []prep.Step{prep.Range{Low: r.To.Min, High: r.To.Max}}, append(f.scalings, a)
	if t := r.Target; t != nil {
		return f.unscaleTarget(*t)
	}
	return nil
}

// firstOutside returns a column of x that is not all zero and not among some sorted ones, or −1.
func firstOutside(x *data.Matrix, columns []int) int {
	for i := range x.Len() {
		row := x.Row(i)
		for k, value := range row.Values {
			if _, found := slices.BinarySearch(columns, row.Column(k)); !found && value != 0 {
				return row.Column(k)
			}
		}
	}
	return -1
}

func (f *foreign) unscaleTarget(t libsvm.Mapping) (err error) {
	switch f.settings.Task() {
	case model.Classification:
		return data.Invalid("the range file scales the targets, which for a classifier are labels; remove its y section to keep the model's own")
	case model.Regression:
		stretch := (t.From.Max - t.From.Min) / (t.To.Max - t.To.Min)
		f.radius *= stretch
		if f.expansion, err = outputs.Combine(f.expansion, outputs.Source{Factor: stretch}); err == nil {
			f.expansion.Bias[0] += t.From.Min - t.To.Min*stretch
		}
	}
	return err
}

// affineOf returns a mapping as (x − origin)·factor.
func affineOf(m libsvm.Mapping) (origin, factor float64) {
	factor = (m.To.Max - m.To.Min) / (m.From.Max - m.From.Min)
	return m.From.Min - m.To.Min/factor, factor
}
