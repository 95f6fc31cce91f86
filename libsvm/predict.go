package libsvm

import (
	"context"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// Predict returns what svm-predict does for each row of d, laid out as for any
// other model: classes and their pairs are in sorted order, not the file's. A
// tied vote goes to the class that the file lists first. A one-class model
// gives Score and Novel. A Range that scales targets is undone on a regressor's values.
//
// Columns without a [data.Numbering] are taken in order, from the first index.
func (m *Model) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	return m.predict(ctx, d, false, slices.Contains(extras, model.Pairwise))
}

// PredictProbabilities is [Model.Predict] as with -b 1: it adds Probabilities,
// and a classifier picks the likeliest class. A one-class model has two for each
// row, of being normal and of being an outlier. A regressor has only its Sigma.
func (m *Model) PredictProbabilities(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	if m.Sigmoids == nil && m.DensityMarks == nil {
		return nil, data.Invalid("the model has no probabilities; a classifier or one-class model gets them from svm-train -b 1")
	}
	return m.predict(ctx, d, true, slices.Contains(extras, model.Pairwise))
}

func (m *Model) predict(ctx context.Context, d *data.Set, probabilities, pairwise bool) (*model.Prediction, error) {
	d, err := m.prepare(d)
	if err != nil {
		return nil, err
	}
	if m.Type.Task() == model.Classification {
		return m.classify(ctx, d, probabilities, pairwise)
	}
	values, err := m.Expansion.Evaluate(ctx, d)
	if err != nil {
		return nil, err
	}
	if m.Type == OneClass {
		return m.detect(values, probabilities), nil
	}
	if m.Range != nil && m.Range.Target != nil {
		back := Mapping{From: m.Range.Target.To, To: m.Range.Target.From}
		for i, y := range values {
			values[i] = back.At(y)
		}
	}
	return &model.Prediction{Rows: len(values), Value: values}, nil
}

// prepare scales the rows, and checks that the model can take them.
func (m *Model) prepare(d *data.Set) (_ *data.Set, err error) {
	if m.Expansion == nil {
		return nil, m.Check()
	}
	if err := d.Check(); err != nil {
		return nil, err
	}
	if len(d.Text) > 0 {
		return nil, data.Invalid("column %s holds text, and a LIBSVM model takes numbers", d.Text[0].Name)
	}
	if m.Range != nil {
		if d, err = m.Range.Scale(d.WithTarget(nil)); err != nil {
			return nil, err
		}
	}
	support := m.Expansion.Rows
	d = numbered(d, numbered(support, data.FromOne).Numbering)
	if _, precomputed := m.Expansion.Kernel.(kernel.Precomputed); precomputed && d.Len() > 0 {
		for i := range support.Len() {
			if serial := support.ID(i) + 1; serial > HighestIndex(d) {
				return nil, data.Invalid("%s: the row has no index %d, its kernel value with that support vector", d.Place(0), serial)
			}
		}
	}
	return d, nil
}

func (m *Model) detect(scores []float64, probabilities bool) *model.Prediction {
	p := &model.Prediction{Rows: len(scores), Score: scores, Novel: make([]bool, len(scores))}
	for i, score := range scores {
		p.Novel[i] = score <= 0
		if probabilities {
			normal := normalShare(m.DensityMarks, score)
			p.Probabilities = append(p.Probabilities, normal, 1-normal)
		}
	}
	return p
}

func (m *Model) classify(ctx context.Context, d *data.Set, probabilities, pairwise bool) (*model.Prediction, error) {
	n, k := d.Len(), len(m.Labels)
	b := ballot{Model: m, p: &model.Prediction{Rows: n, Class: make([]int, n)}, sorted: sortedPositions(m.Labels)}
	b.rank, b.pairs = sortedPositions(b.sorted), multiclass.Pairs(k)
	for _, class := range b.sorted {
		b.p.Classes = append(b.p.Classes, strconv.Itoa(m.Labels[class]))
	}
	if k == 2 {
		b.p.Score = make([]float64, n)
	}
	if pairwise {
		b.p.Pairwise = make([]float64, n*pairCount(k))
	}
	if probabilities {
		b.p.Probabilities = make([]float64, n*k)
	}
	if err := m.Expansion.Each(ctx, d, b.count); err != nil {
		return nil, err
	}
	return b.p, nil
}

// A ballot turns decision values, which follow the file's order of classes, into a prediction.
type ballot struct {
	*Model
	p      *model.Prediction
	pairs  [][2]int
	sorted []int // the position in Labels of each class of p
	rank   []int // the reverse
}

func (b ballot) count(batch gram.Batch) {
	k := len(b.Labels)
	var coupler calibrate.Coupler
	merit, decisions, within := make([]float64, k), make([]float64, pairCount(k)), make([]float64, pairCount(k))
	for r, i := range batch.Rows {
		for p := range decisions {
			decisions[p] = batch.Output(p)[r]
		}
		if b.p.Probabilities == nil {
			b.vote(merit, decisions)
		} else {
			for p, s := range b.Sigmoids {
				within[p] = s.At(decisions[p])
			}
			if merit[0] = 1; k > 1 {
				coupler.Couple(merit, within)
			}
			for class, probability := range merit {
				b.p.Probabilities[i*k+b.rank[class]] = probability
			}
		}
		b.p.Class[i] = b.rank[multiclass.Best(merit)]
		if b.p.Score != nil {
			b.p.Score[i] = -b.decision(decisions, b.pairs[0])
		}
		if b.p.Pairwise != nil {
			for p, pair := range b.pairs {
				b.p.Pairwise[i*len(within)+p] = b.decision(decisions, pair)
			}
		}
	}
}

func (b ballot) vote(votes, decisions []float64) {
	clear(votes)
	for p, pair := range b.pairs {
		if decisions[p] > 0 {
			votes[pair[0]]++
		} else {
			votes[pair[1]]++
		}
	}
}

// decision returns the value for a pair of sorted classes, positive for the first.
func (b ballot) decision(decisions []float64, pair [2]int) float64 {
	first, second := b.sorted[pair[0]], b.sorted[pair[1]]
	value := decisions[pairNumber(len(b.Labels), first, second)]
	if first > second {
		return -value
	}
	return value
}
