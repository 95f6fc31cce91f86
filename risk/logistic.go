package risk

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// Logistic is logistic regression: its loss is −ln p of the row's class, where
// p is the softmax of a score per class, or with two classes the sigmoid of
// one score. The package comment describes its settings.
type Logistic struct {
	// Lambda is one over scikit-learn's C. It defaults to a tenth of the mean of k(x, x).
	Lambda      *float64          `json:"lambda,omitempty"`
	Intercept   *bool             `json:"intercept,omitempty"`
	Kernel      kernel.Kernel     `json:"kernel,omitempty"`
	ClassWeight multiclass.Weight `json:"class_weight,omitzero"`
	Rank        int               `json:"rank,omitempty"`
	Tol         float64           `json:"tol,omitempty"`
	Seed        uint64            `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Logistic) Task() model.Task { return model.Classification }

// Train implements [model.Estimator].
func (l Logistic) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(l.Fit(ctx, d))
}

// Sweep implements [model.Sweeper], so that a fold may lack a class that has a weight.
func (Logistic) Sweep(ctx context.Context, s model.Sweep) error {
	if s.Data.Target == nil {
		return s.RunSeparately(ctx)
	}
	classes, _ := s.Data.Target.Classes()
	s.Candidates = slices.Clone(s.Candidates)
	for k, candidate := range s.Candidates {
		if l, ok := candidate.(Logistic); ok {
			s.Candidates[k] = logisticOnFold{l, classes}
		}
	}
	return s.RunSeparately(ctx)
}

// logisticOnFold knows the classes of all folds.
type logisticOnFold struct {
	Logistic
	classes []string
}

func (l logisticOnFold) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(l.fit(ctx, d, l.classes))
}

// Fit fits the classifier to d.
func (l Logistic) Fit(ctx context.Context, d *data.Set) (*Classifier, error) {
	return l.fit(ctx, d, nil)
}

func (l Logistic) fit(ctx context.Context, d *data.Set, otherClasses []string) (*Classifier, error) {
	c, err := newClassification(d, options{"logistic", l.Lambda, l.Intercept, l.Kernel, l.Rank, l.Tol, l.Seed})
	if err != nil {
		return nil, err
	}
	lambda, err := c.lambda(l.Lambda)
	if err != nil {
		return nil, err
	}
	if c.weights, err = l.ClassWeight.Rows(c.Set, c.classes, c.class, otherClasses); err != nil {
		return nil, err
	}
	const reach = 32 // in log-odds
	outputs := outputsOf(c.classes)
	s, err := c.fit(ctx, problem{c.likelihood(), lambda, outputs, outputs, reach}, nil, func() model.Estimator {
		l.Lambda, l.Kernel, l.Rank = &lambda, c.kernel, c.rank
		return l
	})
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); ok {
		if stalled.Summary.Classes = c.classes; lambda == 0 {
			stalled.Advice = "where the inputs separate the classes, only a lambda above 0 has an optimum"
		}
	}
	if err != nil {
		return nil, err
	}
	return &Classifier{s, c.classes}, nil
}

// A classification is a training with its classes.
type classification struct {
	*training
	classes []string
	class   []int // of each row
}

func newClassification(d *data.Set, o options) (c classification, err error) {
	if d, err = d.ForTraining(true); err != nil {
		return c, err
	}
	if c.classes, c.class, err = multiclass.Classes(d); err != nil {
		return c, err
	}
	c.training, err = newTraining(d, o)
	return c, err
}

func (c classification) likelihood() empirical {
	if len(c.classes) > 2 {
		return newSoftmax(c.class, len(c.classes), c.weights)
	}
	signs := make([]float64, len(c.class))
	for i, class := range c.class {
		signs[i] = float64(2*class - 1)
	}
	return newSeparable(LossFunc(logLoss), signs, c.weights)
}

// logLoss is ln(1 + exp(−y·score)) for y = ±1, in a form that neither overflows nor cancels.
func logLoss(y, score float64) (value, slope, curvature float64) {
	odds := math.Exp(-math.Abs(score)) // of the less likely class
	value, wrong := math.Log1p(odds), odds/(1+odds)
	if y*score < 0 {
		value, wrong = value+math.Abs(score), 1/(1+odds)
	}
	return value, -y * wrong, odds / ((1 + odds) * (1 + odds))
}
