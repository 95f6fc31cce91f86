package auto

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

const (
	// gridRows is the most rows on which a grid is scored in full beside the
	// climb of [tune.Auto]. Fits are cheap there, and single folds mislead.
	gridRows = 3000
	// fewColumns is the most in which rows lie densely enough for detail far finer than their spread, such as seasons on a trend.
	fewColumns = 2
	// regressionTol saves a third of the time of the default, and moves the RMSE by well under 1%.
	regressionTol = 0.01
)

// finalists returns the candidates that search the numbers of an approach.
func (s search) finalists(ctx context.Context, d *data.Set, a approach) ([]model.Estimator, error) {
	if a.onlyText {
		// Every row has length 1, so the range of c is known, and in one sweep each fold's terms are counted once.
		return s.candidates(a, nil, s.costs(d, 0.1, 0.3, 1, 3, 10, 30)...), nil
	}
	if a.kernel != (kernel.RBF{}) {
		return s.candidates(a, nil, tune.Auto), nil
	}
	r, err := s.learnRelevance(ctx, d, a)
	if err != nil {
		return nil, err
	}
	if d.Len() > gridRows {
		if a.kernel = (kernel.RBF{Gamma: tune.Auto}); r != nil {
			a.kernel = kernel.ARD{Kernel: a.kernel, Length: r.lengths}
		}
		return s.candidates(a, nil, tune.Auto), nil
	}
	if r != nil && r.decisive {
		return []model.Estimator{r.ridge}, nil
	}
	list, err := s.grid(ctx, d, a)
	if r != nil {
		list = append(list, r.ridge)
	}
	return list, err
}

// grid returns the climb of a Gaussian kernel on few rows, and the points that are scored beside it.
func (s search) grid(ctx context.Context, d *data.Set, a approach) ([]model.Estimator, error) {
	a.kernel = kernel.RBF{Gamma: tune.Auto}
	list := s.candidates(a, new(float64(tune.Auto)), tune.Auto)
	d, err := s.prepare(job.Quiet(ctx), d, a)
	if err != nil {
		return nil, err
	}
	standard, err := kernel.Resolve(kernel.RBF{}, d)
	if err != nil {
		return nil, err
	}
	for _, factor := range []float64{1.0 / 16, 1.0 / 4, 1} {
		a.kernel = narrowed(standard, factor)
		c := 1 / math.Sqrt(factor) // a wider kernel needs a larger c to fit at all
		list = append(list, s.candidates(a, nil, s.costs(d, 0.25*c, c, 4*c)...)...)
	}
	if d.X.Width() <= fewColumns {
		for _, factor := range []float64{1 << 5, 1 << 8, 1 << 11, 1 << 14} {
			a.kernel = narrowed(standard, factor) // such detail shows only above little noise, so the tube is narrow too
			list = append(list, s.candidates(a, &s.scaled(d, 0.02)[0], s.costs(d, 1)...)...)
		}
	}
	return list, nil
}

// narrowed multiplies the gamma of a resolved Gaussian kernel.
func narrowed(k kernel.Kernel, factor float64) kernel.Kernel {
	if rescaled, ok := k.(kernel.Rescale); ok {
		return kernel.Rescale{Kernel: narrowed(rescaled.Kernel, factor)}
	}
	return kernel.RBF{Gamma: kernel.Tidy(k.(kernel.RBF).Gamma * factor)}
}

// candidates returns the approach with each value of c. Only regression has an epsilon.
func (s search) candidates(a approach, epsilon *float64, costs ...float64) (list []model.Estimator) {
	for _, c := range costs {
		var machine model.Estimator = svm.SVC{C: c, Kernel: a.kernel, ClassWeight: multiclass.Weight{Balanced: s.balanced}}
		if s.Task() == model.Regression {
			machine = svm.SVR{C: c, Epsilon: epsilon, Kernel: a.kernel, Tol: regressionTol}
		}
		list = append(list, s.pipeline(a.steps, s.recipe.calibrated(machine)))
	}
	return list
}

// costs suits values of c to the target and the weights of d.
func (s search) costs(d *data.Set, values ...float64) []float64 {
	values, scale := s.scaled(d, values...), d.WeightScale()
	for k := range values {
		values[k] = kernel.Tidy(values[k] / scale)
	}
	return values
}

// scaled multiplies values by the standard deviation of a regression's target.
func (s search) scaled(d *data.Set, values ...float64) []float64 {
	if s.Task() == model.Regression {
		_, spread, _ := kernel.TargetMoments(d)
		for k := range values {
			values[k] = kernel.Tidy(values[k] * spread)
		}
	}
	return values
}
