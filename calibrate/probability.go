package calibrate

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// An example is a held-out row: row number row of scores.
type example struct {
	scores *pairScores
	row    int
	class  int
	weight float64
}

// fitProbabilities fits a sigmoid to each pair of classes, then the sharpness, and the threshold if one is wanted.
func (m *Model) fitProbabilities(ctx context.Context, d *data.Set, splits []model.Split) error {
	trained, err := d.ForTraining(true)
	if err != nil {
		return err
	}
	var class []int
	if m.Classes, class = trained.Target.Classes(); len(m.Classes) < 2 {
		return data.Invalid("calibrate: every row is of class %s; probabilities need at least two classes", m.Classes[0])
	}
	if m.Settings.Positive == "" && m.Settings.wantsThreshold() && len(m.Classes) == 2 {
		rows := make([]float64, 2)
		for i, c := range class {
			rows[c] += trained.Weight(i)
		}
		m.Settings.Positive = m.Classes[metrics.Positive(m.Classes, rows)]
	}
	if _, err := m.rule(); err != nil {
		return err
	}
	examples, err := m.examples(ctx, d, splits)
	if err != nil {
		return err
	}
	k := len(m.Classes)
	m.Sigmoids = make([]Sigmoid, pairCount(k))
	err = par.Try(k*k, func(n int) (err error) {
		if a, b := n/k, n%k; a < b && ctx.Err() == nil {
			m.Sigmoids[pairIndex(a, b, k)], err = fitPair(examples, a, b)
		}
		return err
	})
	if err != nil {
		return err
	}
	if k > 2 {
		m.fitSharpness(ctx, examples)
	}
	if m.Settings.wantsThreshold() {
		return m.fitThreshold(ctx, examples)
	}
	return nil
}

// examples returns the held-out rows of each class, with weights of mean 1,
// since a heavy row is no more evidence than a light one.
func (m *Model) examples(ctx context.Context, d *data.Set, splits []model.Split) ([][]example, error) {
	// The scores of many classes are many, so a quarter of the memory limits the rows.
	limit := max(1, int(job.Memory(ctx)/4/8)/pairCount(len(m.Classes))/len(splits))
	for k := range splits {
		splits[k].Test = thin(splits[k].Test, limit)
	}
	predictions, err := heldOut(ctx, m.Settings.Base, d, splits, model.Pairwise)
	if err != nil {
		return nil, err
	}
	class, examples := m.classOfRows(d), make([][]example, len(m.Classes))
	add := func(p *model.Prediction, rows []int) error {
		scores, err := newPairScores(p, m.Classes)
		for r, i := range rows {
			if scores.knows(class[i]) {
				examples[class[i]] = append(examples[class[i]], example{&scores, r, class[i], d.Weight(i)})
			}
		}
		return err
	}
	for _, p := range predictions {
		if err := add(p.Prediction, p.rows); err != nil {
			return nil, err
		}
	}
	// A class that no fold could both learn and hold out has only the model's own
	// scores to go by. They flatter it, but without them it would never be predicted.
	var lone []int
	for i, c := range class {
		if d.Weight(i) > 0 && examples[c] == nil {
			lone = append(lone, i)
		}
	}
	if lone = thin(lone, limit); len(lone) > 0 {
		p, err := m.Base.Predict(job.Quiet(ctx), d.Subset(lone), model.Pairwise)
		if err != nil {
			return nil, err
		}
		if err := add(p, lone); err != nil {
			return nil, err
		}
	}
	normalise(examples)
	return examples, nil
}

// classOfRows returns each row's position in m.Classes. Only rows of weight 0 can be without one.
func (m *Model) classOfRows(d *data.Set) []int {
	position := make(map[string]int, len(m.Classes))
	for c, name := range m.Classes {
		position[name] = c
	}
	class := make([]int, d.Len())
	for i := range class {
		class[i] = position[d.Target.Label(i)]
	}
	return class
}

// thin returns at most limit of the rows, evenly spaced.
func thin[T any](rows []T, limit int) []T {
	if len(rows) <= limit {
		return rows
	}
	kept := make([]T, limit)
	for k := range kept {
		kept[k] = rows[k*len(rows)/limit]
	}
	return kept
}

func normalise(examples [][]example) {
	var total, count float64
	for _, e := range slices.Concat(examples...) {
		total, count = total+e.weight, count+1
	}
	for _, class := range examples {
		for k := range class {
			class[k].weight /= total / count
		}
	}
}

func fitPair(examples [][]example, a, b int) (Sigmoid, error) {
	var (
		scores, weights []float64
		first           []bool
	)
	for _, c := range []int{a, b} {
		for _, e := range examples[c] {
			if e.scores.knows(a) && e.scores.knows(b) {
				scores, weights, first = append(scores, e.scores.at(e.row, a, b)), append(weights, e.weight), append(first, c == a)
			}
		}
	}
	return FitSigmoid(scores, first, weights)
}
