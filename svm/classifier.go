package svm

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// A Classifier is a fitted [SVC] or [NuSVC]. It has a machine for each of
// [multiclass.Pairs], whose score is positive for the later class, or else one for each class.
type Classifier struct {
	Machines
	// Classes lists the classes in sorted order.
	Classes []string `json:"classes"`
	// OneVsRest says that machine k is positive for class k and negative for all others.
	OneVsRest bool `json:"one_vs_rest,omitempty"`
	// Precedence, if set, ranks each class from 0, and a tied vote goes to the
	// lowest rank. That is the rule of models imported from LIBSVM and scikit-learn.
	Precedence []int `json:"precedence,omitempty"`
}

func (c *Classifier) machines() *Machines {
	if c == nil {
		return nil
	}
	return &c.Machines
}

// Check implements [model.Checker].
func (c *Classifier) Check() error {
	k := len(c.Classes)
	switch {
	case k < 2 || (k == 2 && c.OneVsRest):
		return data.Invalid("a classifier has only %d classes", k)
	case c.Precedence != nil && (len(c.Precedence) != k || slices.Min(c.Precedence) < 0 || slices.Max(c.Precedence) >= k):
		return data.Invalid("a classifier's precedence must rank its %d classes", k)
	case c.OneVsRest:
		return c.check(k)
	}
	return c.check(k * (k - 1) / 2)
}

// Summary implements [model.Model].
func (c *Classifier) Summary() model.Summary {
	s := c.Machines.Summary()
	s.Classes = c.Classes
	return s
}

// Predict implements [model.Model]. It gives Class, with Score for two classes
// and ClassScores for more (see [multiclass.Vote]). One-vs-one also gives [model.Pairwise].
func (c *Classifier) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	p := c.newPrediction(d.Len(), extras)
	if err := c.Expansion.Each(ctx, d, func(b gram.Batch) { c.decide(p, b) }); err != nil {
		return nil, err
	}
	return p, nil
}

// ForRows implements [model.RowModel].
func (c *Classifier) ForRows(extras ...model.Extra) model.RowFunc {
	p := c.newPrediction(1, extras)
	return c.Expansion.EachRow(func(s *gram.Single, _ []float64) *model.Prediction {
		c.decide(p, s.Batch)
		return p
	})
}

func (c *Classifier) newPrediction(n int, extras []model.Extra) *model.Prediction {
	p := &model.Prediction{Rows: n, Classes: c.Classes, Class: make([]int, n)}
	if k := len(c.Classes); k == 2 {
		p.Score = make([]float64, n)
	} else {
		p.ClassScores = make([]float64, n*k)
	}
	if slices.Contains(extras, model.Pairwise) && !c.OneVsRest {
		p.Pairwise = make([]float64, n*c.Expansion.Outputs())
	}
	return p
}

// decide fills in the rows of p that a batch has.
func (c *Classifier) decide(p *model.Prediction, b gram.Batch) {
	if len(c.Classes) == 2 {
		decideTwo(p, b)
	} else {
		c.decideMany(p, b)
	}
	for pair, pairs := 0, c.Expansion.Outputs(); p.Pairwise != nil && pair < pairs; pair++ {
		for r, f := range b.Output(pair) {
			p.Pairwise[b.Rows[r]*pairs+pair] = 0 - f
		}
	}
}

func decideTwo(p *model.Prediction, b gram.Batch) {
	for r, f := range b.Output(0) {
		i := b.Rows[r]
		if p.Score[i], p.Class[i] = f, 0; f > 0 {
			p.Class[i] = 1
		}
	}
}

func (c *Classifier) decideMany(p *model.Prediction, b gram.Batch) {
	k, n, scores := len(c.Classes), len(b.Rows), b.Output
	if !c.OneVsRest {
		votes := multiclass.Vote(b.Spare(2*k*n), k, n, b.Output)
		scores = func(class int) []float64 { return votes[class*n : (class+1)*n] }
		for class, rank := range c.Precedence {
			for r, points := range scores(class) {
				votes[class*n+r] = math.Round(points) - float64(rank)/float64(3*k)
			}
		}
	}
	for class := range k {
		for r, score := range scores(class) {
			p.ClassScores[b.Rows[r]*k+class] = score
		}
	}
	for _, i := range b.Rows {
		p.Class[i] = multiclass.Best(p.ClassScores[i*k : (i+1)*k])
	}
}
