package calibrate

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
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
	m.Classes, _ = trained.Target.Classes()
	if len(m.Classes) < 2 {
		return data.Invalid("calibrate: every row is of class %s; probabilities need at least two classes", m.Classes[0])
	}
	if m.Settings.Positive == "" && m.Settings.wantsThreshold() && len(m.Classes) == 2 {
		m.Settings.Positive = m.Classes[1]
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
	par.For(k*k, func(n int) {
		if a, b := n/k, n%k; a < b && ctx.Err() == nil {
			m.Sigmoids[pairIndex(a, b, k)] = fitPair(examples, a, b)
		}
	})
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

func fitPair(examples [][]example, a, b int) Sigmoid {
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

// prober returns a function that fills p with the probabilities of row i. It is for one goroutine.
func (m *Model) prober() func(p []float64, s *pairScores, i int) {
	var coupler Coupler
	k, pairwise := len(m.Classes), make([]float64, len(m.Sigmoids))
	return func(p []float64, s *pairScores, i int) {
		n := 0
		for a := range k {
			for b := a + 1; b < k; b, n = b+1, n+1 {
				switch {
				case !s.knows(a):
					pairwise[n] = 0
				case !s.knows(b):
					pairwise[n] = 1
				default:
					pairwise[n] = m.Sigmoids[n].At(s.at(i, a, b))
				}
			}
		}
		if coupler.Couple(p, pairwise); m.Sharpness != 0 {
			sharpen(p, m.Sharpness)
		}
	}
}

// rowGrain returns how many rows of k classes make a task.
func rowGrain(k int) int { return max(8, par.Grain(8*k*k)) }

// batchScores bounds the pairwise scores that exist at once, to 32 MB.
const batchScores = 4 << 20

// classify predicts in batches, unless the caller wants all the pairwise scores anyway.
func (m *Model) classify(ctx context.Context, d *data.Set, extras []model.Extra) (*model.Prediction, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	k := len(m.Classes)
	if k == 2 || slices.Contains(extras, model.Pairwise) {
		return m.classifyBatch(ctx, d, extras)
	}
	extras = append(slices.Clip(extras), model.Pairwise)
	all := &model.Prediction{
		Rows: d.Len(), Classes: m.Classes, Class: make([]int, d.Len()),
		ClassScores: make([]float64, d.Len()*k), Probabilities: make([]float64, d.Len()*k),
	}
	size := max(1, batchScores/pairCount(k))
	for from := 0; from == 0 || from < d.Len(); from += size {
		batch := d
		if d.Len() > size {
			rows := make([]int, min(size, d.Len()-from))
			for r := range rows {
				rows[r] = from + r
			}
			batch = d.Subset(rows)
		}
		p, err := m.classifyBatch(ctx, batch, extras)
		if err != nil {
			return nil, err
		}
		copy(all.Class[from:], p.Class)
		copy(all.ClassScores[from*k:], p.ClassScores)
		copy(all.Probabilities[from*k:], p.Probabilities)
	}
	return all, nil
}

func (m *Model) classifyBatch(ctx context.Context, d *data.Set, extras []model.Extra) (*model.Prediction, error) {
	rule, err := m.rule()
	if err != nil {
		return nil, err
	}
	base, err := m.Base.Predict(ctx, d, extras...)
	if err != nil {
		return nil, err
	}
	scores, err := newPairScores(base, m.Classes)
	if err != nil {
		return nil, err
	}
	k, p := len(m.Classes), *base
	p.Classes, p.Class = m.Classes, make([]int, p.Rows)
	p.Probabilities, p.ClassScores = make([]float64, p.Rows*k), make([]float64, p.Rows*k)
	err = par.TryRanges(p.Rows, rowGrain(k), func(from, to int) error {
		probe := m.prober()
		for i := from; i < to; i++ {
			probabilities, merit := p.Probabilities[i*k:(i+1)*k], p.ClassScores[i*k:(i+1)*k]
			probe(probabilities, &scores, i)
			rule(merit, probabilities)
			p.Class[i] = best(merit, base.Class[i])
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if m.BaseLabels {
		p.Class, p.ClassScores = base.Class, base.ClassScores
	}
	if k == 2 {
		p.ClassScores = nil
	}
	return &p, nil
}

// best returns the position of the largest merit. Ties go to the preferred one.
func best(merit []float64, preferred int) int {
	for c, x := range merit {
		if x > merit[preferred] {
			preferred = c
		}
	}
	return preferred
}
