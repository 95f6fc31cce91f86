package metrics

import (
	"cmp"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A sample pairs a prediction with the rows that count.
type sample struct {
	p     *model.Prediction
	truth *data.Set
	rows  []int     // those with a positive weight and, where the task needs one, a target
	total float64   // their weight
	parts []*sample // one for each of several targets

	class      []int // each row's true class, as a position in confusion.Classes
	confusion  *Confusion
	classAreas []areas // computed on first use
}

func newSample(task model.Task, p *model.Prediction, truth *data.Set) (*sample, error) {
	if err := truth.Check(); err != nil {
		return nil, err
	}
	if err := checkLengths(p, truth.Len()); err != nil {
		return nil, err
	}
	if task.Supervised() && truth.Target == nil {
		return nil, data.Invalid("the data has no target to compare the predictions with")
	}
	s := &sample{p: p, truth: truth, rows: make([]int, 0, p.Rows)}
	for i := range p.Rows {
		if truth.Weight(i) > 0 && (!task.Supervised() || !truth.Target.Missing(i)) {
			s.rows, s.total = append(s.rows, i), s.total+truth.Weight(i)
		}
	}
	if len(s.rows) == 0 {
		return nil, data.Invalid("no row has a target and a positive weight, so the scores are %w", ErrUndefined)
	}
	if task == model.Classification {
		s.tally()
	}
	if task == model.Regression {
		return s, cmp.Or(s.checkNumeric(), s.splitTargets())
	}
	return s, nil
}

func checkLengths(p *model.Prediction, n int) error {
	k := len(p.Classes)
	lengths := [][2]int{
		{len(p.Class), n}, {len(p.Score), n}, {len(p.ClassScores), n * k}, {len(p.Probabilities), n * k},
		{len(p.Value), n * max(1, len(p.Targets))}, {len(p.Lower), n}, {len(p.Upper), n}, {len(p.LogDensity), n}, {len(p.Novel), n},
	}
	for _, length := range lengths {
		if p.Rows != n || (length[0] != 0 && length[0] != length[1]) {
			return data.Invalid("the prediction does not have one entry for each of the %d rows", n)
		}
	}
	return nil
}

func (s *sample) checkNumeric() error {
	t := s.truth.Target
	if t.Labels != nil {
		return data.Invalid("the model predicts a number, but the target %s holds text", t.Name)
	}
	for _, i := range s.rows {
		if math.IsInf(t.Values[i], 0) {
			return data.Invalid("%s: the target is %v; it must be a finite number", s.truth.Place(i), t.Values[i])
		}
	}
	return nil
}

// mean returns the weighted mean of f over the rows that count.
func (s *sample) mean(f func(i int) float64) float64 {
	sum := 0.0
	for _, i := range s.rows {
		sum += s.truth.Weight(i) * f(i)
	}
	return sum / s.total
}

// share returns the weighted share of the rows that count for which holds is true.
func (s *sample) share(holds func(i int) bool) float64 {
	return s.mean(func(i int) float64 {
		if holds(i) {
			return 1
		}
		return 0
	})
}

// meanLogDensity has no baseline, and is not defined where a row has density 0.
func meanLogDensity(s *sample) (value, baseline float64) {
	return s.mean(func(i int) float64 { return s.p.LogDensity[i] }), math.NaN()
}

func novelFraction(s *sample) (value, baseline float64) {
	return s.share(func(i int) bool { return s.p.Novel[i] }), math.NaN()
}
