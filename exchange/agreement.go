package exchange

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/model"
)

// An Agreement says how closely an imported model reproduced the outputs that came with it. Its labels were the same.
type Agreement struct {
	Rows int `json:"rows"`
	// Score and Probability are the largest differences in a score or a predicted number, and in a probability.
	Score       float64 `json:"score"`
	Probability float64 `json:"probability"`
}

const (
	// scoreTolerance is a share of the largest score. It allows for a scaler that was fitted in float32.
	scoreTolerance = 1e-5
	// probabilityTolerance allows for scikit-learn, which stops coupling the pairs' probabilities early, even for two classes.
	probabilityTolerance = 0.01
)

// sklearnCheck holds some rows and scikit-learn's outputs for them, in its order of classes.
type sklearnCheck struct {
	Rows                               compressed
	Labels                             []string
	Predictions, Scores, Probabilities []float64
}

func (c sklearnCheck) verify(ctx context.Context, m model.Model, f foreign) (a Agreement, err error) {
	x, err := c.Rows.matrix()
	if err != nil || x.Len() == 0 {
		return a, data.Invalid("the file has no rows to check the model by")
	}
	p, err := m.Predict(ctx, &data.Set{X: x}, model.Pairwise)
	if err != nil {
		return a, err
	}
	place := positions(f.classes, p.Classes)
	got, want := f.scoresOf(p, place), c.Scores
	if p.Value != nil {
		want = c.Predictions
	}
	a = Agreement{Rows: p.Rows, Score: distance(got, want), Probability: distance(byClass(p.Probabilities, place), c.Probabilities)}
	tolerance := scoreTolerance * floats.Norm(want, math.Inf(1))
	switch {
	case !(a.Score <= tolerance):
		return a, disagreement("scores differ from scikit-learn's by up to %.3g", a.Score)
	case !(a.Probability <= probabilityTolerance):
		return a, disagreement("probabilities differ from scikit-learn's by up to %.3g", a.Probability)
	case len(c.Labels) != len(p.Class):
		return a, disagreement("labels cannot be checked: the file has %d", len(c.Labels))
	}
	perRow := len(got) / p.Rows
	for i, label := range c.Labels {
		undecided := slices.ContainsFunc(got[i*perRow:][:perRow], func(score float64) bool { return math.Abs(score) <= tolerance })
		if label != p.Label(i) && !undecided {
			return a, disagreement("label for a row is %s, and scikit-learn's is %s", p.Label(i), label)
		}
	}
	return a, nil
}

func disagreement(format string, args ...any) error {
	return data.Invalid("the imported model's "+format+"; the file is damaged, or its scikit-learn computes the model in another way", args...)
}

// scoresOf lays out p's scores as decision_function does. Class c of f is class place[c] of p.
func (f foreign) scoresOf(p *model.Prediction, place []int) []float64 {
	switch {
	case p.Value != nil:
		return p.Value
	case len(place) == 2 && place[0] == 1:
		return floats.ScaleTo(make([]float64, p.Rows), -1, p.Score)
	case p.Score != nil:
		return p.Score
	case f.oneVsRest:
		return byClass(p.ClassScores, place)
	}
	sources, scores := outputs.OfPairs(place), make([]float64, 0, len(p.Pairwise))
	for row := range slices.Chunk(p.Pairwise, len(sources)) {
		for _, s := range sources {
			scores = append(scores, s.Factor*row[s.Output])
		}
	}
	return scores
}

// byClass reorders each row's values, of which there is one per class.
func byClass(values []float64, place []int) (ordered []float64) {
	for i := range values {
		ordered = append(ordered, values[i-i%len(place)+place[i%len(place)]])
	}
	return ordered
}

func distance(a, b []float64) float64 {
	if len(a) != len(b) {
		return math.Inf(1)
	}
	return floats.Distance(a, b, math.Inf(1))
}
