package metrics

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/model"
)

// A Point is the outcome of giving a class to the rows that score Threshold or more for it.
type Point struct {
	Threshold                            float64
	Recall, FalsePositiveRate, Precision float64
}

// A Curve has a point for each distinct score, from the highest down. Recall
// against the false positive rate is the ROC curve, which starts from (0, 0);
// precision against recall is the PR curve.
type Curve []Point

// ClassCurve returns the curve of p.Classes[class] against the rest. Rows are
// ranked by their probability where p has one, and otherwise by their score.
func ClassCurve(p *model.Prediction, truth *data.Set, class int) (Curve, error) {
	if !Scores.In(p) || class < 0 || class >= len(p.Classes) {
		return nil, data.Invalid("the prediction has no scores for class number %d", class)
	}
	s, err := newSample(model.Classification, p, truth)
	if err != nil {
		return nil, err
	}
	curve := s.curve(class)
	if curve == nil {
		return nil, data.Invalid("the curve of class %s is %w: it needs rows of that class and of another", p.Classes[class], ErrUndefined)
	}
	return curve, nil
}

// ROCArea returns the area under the ROC curve, whose points are joined by straight lines.
func (c Curve) ROCArea() float64 {
	area, last := 0.0, Point{}
	for _, point := range c {
		area += (point.FalsePositiveRate - last.FalsePositiveRate) * (point.Recall + last.Recall) / 2
		last = point
	}
	return area
}

// PRArea returns the average precision. Straight lines between the points would overstate it.
func (c Curve) PRArea() float64 {
	area, last := 0.0, Point{}
	for _, point := range c {
		area += (point.Recall - last.Recall) * point.Precision
		last = point
	}
	return area
}

// score returns how strongly the model puts row i in its class k.
func (s *sample) score(i, k int) float64 {
	switch p := s.p; {
	case p.Probabilities != nil:
		return s.probability(i, k)
	case p.ClassScores != nil:
		return p.ClassScores[i*len(p.Classes)+k]
	case k == 0:
		return -p.Score[i]
	default:
		return p.Score[i]
	}
}

// curve returns nil unless the model knows class k, and there are rows both in and out of it.
func (s *sample) curve(k int) Curve {
	if k >= len(s.p.Classes) {
		return nil
	}
	type ranked struct{ score, in, out float64 }
	rows := make([]ranked, len(s.rows))
	var allIn, allOut float64
	for r, i := range s.rows {
		rows[r] = ranked{score: s.score(i, k), out: s.truth.Weight(i)}
		if s.class[i] == k {
			rows[r].in, rows[r].out = rows[r].out, 0
		}
		allIn, allOut = allIn+rows[r].in, allOut+rows[r].out
	}
	if allIn == 0 || allOut == 0 {
		return nil
	}
	slices.SortFunc(rows, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	curve := make(Curve, 0, len(rows))
	var in, out float64
	for r, row := range rows {
		in, out = in+row.in, out+row.out
		if r+1 == len(rows) || rows[r+1].score != row.score {
			curve = append(curve, Point{row.score, in / allIn, out / allOut, in / (in + out)})
		}
	}
	return curve
}

// areas holds those of one class's curve, or NaN where it has none.
type areas struct{ roc, pr float64 }

func (s *sample) areas() []areas {
	if s.classAreas == nil {
		s.classAreas = make([]areas, len(s.confusion.Classes))
		par.For(len(s.classAreas), func(k int) {
			s.classAreas[k] = areas{math.NaN(), math.NaN()}
			if curve := s.curve(k); curve != nil {
				s.classAreas[k] = areas{curve.ROCArea(), curve.PRArea()}
			}
		})
	}
	return s.classAreas
}

func rocArea(s *sample) (value, baseline float64) {
	return s.overClasses(func(k int) float64 { return s.areas()[k].roc }), 0.5
}

func prArea(s *sample) (value, baseline float64) {
	return s.overClasses(func(k int) float64 { return s.areas()[k].pr }),
		s.overClasses(func(k int) float64 {
			if math.IsNaN(s.areas()[k].pr) {
				return math.NaN()
			}
			return s.confusion.actual[k] / s.total
		})
}
