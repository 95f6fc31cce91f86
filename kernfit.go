// Package kernfit is the front door to a library of kernel methods: support
// vector machines for classification, regression and novelty detection, with
// the preparation, tuning and calibration that they need.
//
// A model is described by one line of text, its spec, and fitted to a [data.Set]:
//
//	m, err := kernfit.Fit(ctx, "calibrate(svc(c=auto))", rows)
//	p, err := m.Predict(ctx, newRows)
//	err = kernfit.Save("risk.kf", m)
//
// A service needs only [Load] or [LoadFS], and then Predict. A model is safe for
// concurrent use, and carries its own encoding and scaling of the columns.
//
// Each name in a spec is also a plain struct, whose Fit method returns a concrete model:
//
//	m, err := svm.SVC{C: 10, Kernel: kernel.RBF{Gamma: 0.5}}.Fit(ctx, rows)
//
// # Packages
//
//   - [github.com/kernfit/kernfit/data] makes rows from slices, matrices, structs
//     and maps, and [github.com/kernfit/kernfit/table] reads them from files.
//   - [github.com/kernfit/kernfit/svm] has the machines, and
//     [github.com/kernfit/kernfit/kernel] their kernels.
//   - [github.com/kernfit/kernfit/online] and [github.com/kernfit/kernfit/stream] learn row by row.
//   - [github.com/kernfit/kernfit/prep] and [github.com/kernfit/kernfit/pipeline] prepare columns.
//   - [github.com/kernfit/kernfit/tune] cross-validates and searches,
//     [github.com/kernfit/kernfit/calibrate] gives probabilities and intervals, and
//     [github.com/kernfit/kernfit/metrics] scores predictions.
//   - [github.com/kernfit/kernfit/job] sets the memory budget, and reports progress and notices.
//   - [github.com/kernfit/kernfit/kerneltest] and [github.com/kernfit/kernfit/modeltest]
//     check your own kernels and estimators.
//
// # Errors
//
// An error that other input or settings would cure matches [data.ErrInvalid]. A
// fit that stops short of its optimum gives a [*model.ConvergenceError], and no model.
package kernfit

import (
	"context"
	"io/fs"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
	_ "github.com/kernfit/kernfit/stream" // so that Load knows a stream's state
)

// Parse returns the estimator that a spec describes. See [spec.Parse].
func Parse(text string) (model.Estimator, error) { return spec.Parse(text) }

// Fit fits the model that a spec describes to d. With an empty spec it picks
// the task from the target, and prepares, searches and calibrates as [auto.Recipe] does.
// Like the command, it passes the rows through [auto.Guard].
func Fit(ctx context.Context, text string, d *data.Set) (model.Model, error) {
	if text == "" {
		return auto.Fit(ctx, d)
	}
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if e = auto.Settle(e, d); e.Task().Supervised() {
		d = auto.Guard(ctx, d)
	}
	return e.Train(ctx, d)
}

// Spec returns the complete spec of m, with the defaults and the outcome of any
// search written out. Fitting it to the same data gives the same model. It is empty for nil.
func Spec(m model.Model) string {
	if m == nil {
		return ""
	}
	return spec.Format(m.Estimator())
}

// Save writes m to a model file. If it fails, a file that was at path stays whole.
func Save(path string, m model.Model) error { return model.SaveFile(path, m) }

// Load reads a model file. Importing this package makes every built-in type of
// model known to it, and to [model.Load], which reads from an [io.Reader].
func Load(path string) (model.Model, error) { return model.LoadFile(path) }

// LoadFS is [Load] from fsys, such as an [embed.FS].
func LoadFS(fsys fs.FS, name string) (model.Model, error) { return model.LoadFS(fsys, name) }
