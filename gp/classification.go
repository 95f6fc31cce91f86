package gp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// Classification gives the later of two classes the chance σ(f(x)), where f is a Gaussian
// process. More classes get the softmax of a process each, all with one kernel. The posterior
// is Laplace's approximation, or a variational one where it is sparse. The package's comment has the settings.
type Classification struct {
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	Mean   Mean          `json:"mean,omitempty"`
	// Doubt is the share of the posterior's variance that probabilities are averaged over. Where an exact
	// process learns any of its kernel, it is learned too, by leave-one-out. Otherwise it defaults to 1.
	Doubt float64 `json:"doubt,omitempty"`
	// Weight is that of a row which counts as one measurement. It is 1 or, where
	// anything is learned and the rows cannot be counts, the mean over the distinct rows.
	Weight   float64              `json:"weight,omitempty"`
	Inducing int                  `json:"inducing,omitempty"`
	Exact    bool                 `json:"exact,omitempty"`
	Bounds   map[string][]float64 `json:"bounds,omitempty"`
	Priors   map[string][]float64 `json:"priors,omitempty"`
	Restarts *int                 `json:"restarts,omitempty"`
	Seed     uint64               `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Classification) Task() model.Task { return model.Classification }

// Train implements [model.Estimator].
func (c Classification) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(c.Fit(ctx, d))
}

// These are prior variances of the log odds.
const (
	startVariance = 4
	// mostVariance bounds a learned factor. Classes that can be told apart without error would raise it for ever.
	mostVariance = 2500
	// levelVariance and slopeVariance are broad, and yet keep the mean finite for such classes.
	levelVariance, slopeVariance = 25, 9
)

// Fit learns what is left out, and conditions the process on the rows of d.
func (c Classification) Fit(ctx context.Context, d *data.Set) (*Classifier, error) {
	m := &Classifier{}
	t, link, err := c.prepare(d, &m.Classes)
	if err != nil {
		return nil, err
	}
	inducing, err := t.settle(ctx)
	if err != nil {
		return nil, err
	}
	m.Settings = Classification{Kernel: t.prior.kernel, Mean: c.Mean, Doubt: c.Doubt, Weight: c.Weight, Inducing: t.inducing, Exact: c.Exact, Seed: c.Seed}
	if inducing == nil {
		err = m.fitExact(ctx, t, link)
	} else {
		err = m.fitSparse(ctx, t, link, inducing)
	}
	if err != nil {
		return nil, err
	}
	if c.Doubt == 0 && inducing == nil && countLearned(t.parameters) > 0 {
		if m.Settings.Doubt, err = m.learnDoubt(ctx, t.rows); err != nil {
			return nil, err
		}
	}
	m.Mean.Rows.Target = nameClasses(m.Mean.Rows.Target, m.Classes)
	return m, nil
}

// prepare checks the settings and the rows, resolves c.Mean and c.Weight, and lists the classes.
func (c *Classification) prepare(d *data.Set, classes *[]string) (t *training, link categorical, err error) {
	t = &training{settings: settings{c.Inducing, c.Exact, c.Bounds, c.Priors, c.Restarts, c.Seed}}
	if err := cmp.Or(checkDoubt(c.Doubt), checkFactors(0, c.Weight)); err != nil {
		return nil, link, err
	}
	if t.rows, *classes, err = numberClasses(d); err != nil {
		return nil, link, err
	}
	var level *float64
	if c.Mean, level, err = c.Mean.resolve(); err != nil {
		return nil, link, err
	}
	if link.classes = len(*classes); level != nil {
		link.offset = *level
	} else {
		c.Kernel = kernel.Even(c.Kernel, t.rows)
		t.prior.mean = []kernel.Kernel{kernel.Scaled{Kernel: kernel.Const{}, Factor: levelVariance}}
	}
	if t.likelihood, t.cost = link, link.cost(); c.Mean == Trend {
		plane, err := slopes(t.rows, slopeVariance)
		if err != nil {
			return nil, link, err
		}
		t.prior.mean = append(t.prior.mean, plane)
	}
	err = t.start(c.Kernel, startVariance, kernel.Parameter{Name: noiseName, Fixed: true})
	for i := range t.parameters {
		if p := &t.parameters[i]; p.Name == "factor" {
			p.Low, p.High = p.Value*1e-6, p.Value*mostVariance/startVariance
		}
	}
	if c.Weight == 0 && countLearned(t.parameters) > 0 && !mayRecur(t.rows) {
		c.Weight = usualWeight(t.rows, func(weights []float64) float64 { return stat.Mean(weights, nil) })
	}
	if c.Weight > 0 {
		weights := make([]float64, t.rows.Len())
		for i := range weights {
			weights[i] = t.rows.Weight(i) / c.Weight
		}
		t.rows.Weights = weights // numberClasses has made the set anew
	}
	return t, link, err
}

// numberClasses returns the training rows with the position of its class as each one's target.
func numberClasses(d *data.Set) (*data.Set, []string, error) {
	const mostClasses = 200
	d, err := trainingRows(d)
	if err != nil {
		return nil, nil, err
	}
	names, class, err := multiclass.Classes(d)
	switch {
	case len(names) > mostClasses:
		return nil, nil, data.Invalid("the target has %d classes, and gpc takes at most %d; if it is a number to predict, use gp", len(names), mostClasses)
	case err != nil:
		return nil, nil, err
	}
	numbers := &data.Target{Name: d.Target.Name, Values: make([]float64, len(class))}
	for i, k := range class {
		numbers.Values[i] = float64(k)
	}
	numbered := d.WithTarget(numbers)
	numbered.Variances = nil
	return numbered, names, nil
}

// nameClasses undoes numberClasses.
func nameClasses(numbers *data.Target, names []string) *data.Target {
	named := &data.Target{Name: numbers.Name}
	for _, k := range numbers.Values {
		named.Labels = append(named.Labels, names[int(k)])
	}
	return named
}

// A categorical is the likelihood of classes.
type categorical struct {
	classes int
	offset  float64 // the fixed mean
}

func (c categorical) outputs() int {
	if c.classes == 2 {
		return 1
	}
	return c.classes
}

// cost counts on 6 factors for a mode from 0 and 3 from one nearby, and on 20 and 6 passes for a bound.
func (c categorical) cost() cost {
	k := float64(c.outputs())
	costs := cost{
		exactFit: 6 * k, exactStep: 8 * k, exactMatrices: 2 + int64(k),
		sparseFit: 20 * (1 + 2*k), sparseStep: 6*(1+2*k) + 4 + 2*k, sparseMatrices: 2 + 7*int64(k),
	}
	if k == 1 { // no factor needs inverting on the way to the mode
		costs.exactFit, costs.exactStep, costs.exactMatrices = 2, 2, 2
	}
	return costs
}

// resolution is the inverse of the logistic loss's greatest curvature.
func (categorical) resolution(prior) float64 { return 4 }

func (c categorical) exact(rows *data.Set) evidence { return c.laplace(rows) }

func (c categorical) laplace(rows *data.Set) *laplace {
	n := rows.Len()
	l := &laplace{rows: rows, offset: c.offset, k: linalg.NewSymmetric(n), at: latent{alpha: make([]float64, n*c.outputs())}}
	if c.classes == 2 {
		l.link = &logit{rows: rows, room: linalg.NewSymmetric(n)}
	} else {
		l.link = newSoftmax(rows, c.classes)
	}
	return l
}

// factors returns those of the latest call of factor.
func (l *laplace) factors() *factors {
	if two, ok := l.link.(*logit); ok {
		return &factors{independent: independent{scale: two.scale, root: two.root}}
	}
	return &factors{coupled: l.link.(*softmax)}
}

func (c categorical) bias() []float64 { return slices.Repeat([]float64{c.offset}, c.outputs()) }

func (m *Classifier) fitExact(ctx context.Context, t *training, c categorical) (err error) {
	l := c.laplace(t.rows)
	if m.Evidence.LogMarginalLikelihood, err = l.value(ctx, t.prior); err != nil {
		return err
	}
	m.Mode = l.at.f
	if err := t.finish(&m.Posterior, nil, l.at.alpha, c.bias()); err != nil {
		return err
	}
	return m.keep(l.factors())
}

func (m *Classifier) fitSparse(ctx context.Context, t *training, c categorical, inducing []int) (err error) {
	v := &variational{categorical: c, features: features{inducing: t.rows.Subset(inducing)}, rows: t.rows}
	if m.Evidence.LogMarginalLikelihood, err = v.value(ctx, t.prior); err != nil {
		return err
	}
	f, coefficients := m.setSparse(&v.features, v.beliefs)
	if err := t.finish(&m.Posterior, inducing, coefficients, c.bias()); err != nil {
		return err
	}
	return m.keep(f)
}
