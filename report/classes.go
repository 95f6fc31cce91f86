package report

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
)

func (s *study) addConfusion(context.Context) error {
	const fewClasses, mostClasses = 3, 30
	if s.Scores == nil {
		return nil
	}
	matrix, known := s.Scores.Confusion, len(s.prediction.Classes)
	actual := largest(len(matrix.Classes), mostClasses, func(k int) float64 { return floats.Sum(matrix.Counts[k]) })
	slices.Sort(actual)
	predicted := slices.DeleteFunc(slices.Clone(actual), func(k int) bool { return k >= known })
	if len(predicted) == 0 {
		return nil
	}
	c := &chart.Chart{
		X: chart.Named("predicted "+s.targetName(), pick(matrix.Classes, predicted)),
		Y: chart.Named("true "+s.targetName(), pick(matrix.Classes, actual)),
	}
	if len(actual) < len(matrix.Classes) {
		c.Note = fmt.Sprintf("The %d commonest of %s", len(actual), words.Count(len(matrix.Classes), "class"))
	}
	for y, k := range actual {
		total := floats.Sum(matrix.Counts[k])
		for x, n := range pick(matrix.Counts[k], predicted) {
			label, share := words.Amount(n), n/max(total, math.SmallestNonzeroFloat64)
			if len(actual) <= fewClasses {
				c.Tile(chart.Cell(x, y, 0.96), 0.05+0.95*share, label+" ("+words.Percent(share)+")")
			} else if n > 0 { // among many cells, a root keeps rare mistakes in sight
				c.Tile(chart.Cell(x, y, 0.96), 0.08+0.92*math.Sqrt(share), label)
			}
		}
	}
	s.add("confusion", "Confusion matrix", c, "Rows counted by their true and their predicted class. The diagonal is right; a cell is darker the more of its true class it holds.")
	return nil
}

// curveClasses returns the positive one of two classes, or else the hardest few, with a note if that leaves some out.
func (s *study) curveClasses() (classes []int, note string) {
	const mostCurves = 6
	reports := s.Scores.Classes
	classes = slices.DeleteFunc(upTo(len(s.prediction.Classes)), func(k int) bool { return reports[k].PRArea == nil })
	if len(s.prediction.Classes) == 2 {
		return slices.DeleteFunc(classes, func(k int) bool { return s.classes[k] != s.Scores.Positive }), ""
	}
	if len(classes) > mostCurves {
		note = fmt.Sprintf("The %d hardest of %s", mostCurves, words.Count(len(classes), "class"))
		classes = pick(classes, largest(len(classes), mostCurves, func(k int) float64 { return -*reports[classes[k]].PRArea }))
		slices.Sort(classes)
	}
	return classes, note
}

func (s *study) addCurves(ctx context.Context) error {
	if s.Scores == nil {
		return nil
	}
	classes, note := s.curveClasses()
	if len(classes) == 0 {
		return nil
	}
	roc := &chart.Chart{X: chart.Shares("false positive rate"), Y: chart.Shares("recall (true positive rate)"), Note: note}
	pr := &chart.Chart{X: chart.Shares("recall"), Y: chart.Shares("precision"), Note: note}
	for position, k := range classes {
		curve, err := metrics.ClassCurve(s.prediction, s.rows, k)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		style := s.styles[min(s.styleOf[k], len(s.styles)-1)]
		if len(s.styles) > chart.Colours {
			style = chart.Series(position, "")
		}
		label := func(m metrics.Metric, area float64) chart.Style {
			return named(style, chart.Shorten(s.classes[k], 13)+": area "+account.Figure(m, &area))
		}
		xs, ys, recalls, precisions := []float64{0}, []float64{0}, []float64{}, []float64{}
		for _, point := range thin(curve) {
			// Precision is drawn in the steps whose area is reported.
			recalls, precisions = append(recalls, ys[len(ys)-1], point.Recall), append(precisions, point.Precision, point.Precision)
			xs, ys = append(xs, point.FalsePositiveRate), append(ys, point.Recall)
		}
		roc.Line(xs, ys, label(metrics.ROCArea, curve.ROCArea()))
		pr.Line(recalls, precisions, label(metrics.PRArea, curve.PRArea()))
	}
	roc.Line([]float64{0, 1}, []float64{0, 1}, named(guideStyle, "baseline"))
	subject := "each class against the rest"
	if len(s.prediction.Classes) == 2 {
		subject = "the class " + s.Scores.Positive
		s.markDecision(roc, pr, classes[0])
	}
	s.add("roc", "ROC curve", roc, "For "+subject+": how many of its rows are found, against how many others are taken for it, as the threshold moves. The top left corner is perfect.")
	s.add("pr", "Precision and recall", pr, "For "+subject+": how many of the rows taken for it are right, against how many of its rows are found. The top right corner is perfect.")
	return nil
}

// markDecision shows where on the curves of two classes the model's own labels are.
func (s *study) markDecision(roc, pr *chart.Chart, positive int) {
	var found, all, mistaken, others float64
	for k, counts := range s.Scores.Confusion.Counts {
		if k == positive {
			found, all = counts[positive], floats.Sum(counts)
		} else {
			mistaken, others = mistaken+counts[positive], others+floats.Sum(counts)
		}
	}
	style := chart.Style{Name: "as it decides", Colour: chart.Ink, Shape: chart.Diamond}
	pr.Horizontal(all/(all+others), named(guideStyle, "baseline"))
	roc.Dots([]float64{mistaken / others}, []float64{found / all}, nil, style)
	pr.Dots([]float64{found / all}, []float64{found / (found + mistaken)}, nil, style)
}

// thin drops the points of a curve that are too near the last one kept to be seen.
func thin(curve metrics.Curve) (kept metrics.Curve) {
	const visible = 0.004
	for k, p := range curve {
		if k == 0 || k == len(curve)-1 {
			kept = append(kept, p)
		} else if last := kept[len(kept)-1]; max(p.Recall-last.Recall, p.FalsePositiveRate-last.FalsePositiveRate, math.Abs(p.Precision-last.Precision)/4) > visible {
			kept = append(kept, p)
		}
	}
	return kept
}

func (s *study) scoreLabel() string {
	if classes := s.prediction.Classes; len(classes) == 2 {
		return "score, higher for " + classes[1]
	}
	return "score, lower for more unusual rows"
}

// addClassScores shows how far apart the scores of two classes lie.
func (s *study) addClassScores(context.Context) error {
	p := s.prediction
	if len(p.Classes) != 2 || p.Score == nil {
		return nil
	}
	h := s.histogram(chart.Bulk(s.scoreLabel(), pick(p.Score, s.shown)), p.Score, 2, func(i int) int { return s.class[i] })
	for _, heights := range h.heights {
		if total := floats.Sum(heights); total > 0 {
			floats.Scale(1/total, heights)
		}
	}
	c := h.chart("share of the class's rows", chart.Series(0, p.Classes[0]), chart.Series(1, p.Classes[1]))
	c.Y.Unit = chart.Percent
	if cut, ok := s.cut(); ok {
		c.Vertical(cut, thresholdStyle)
	}
	if s.hasMargins() {
		c.Vertical(-1, marginStyle)
		c.Vertical(1, named(marginStyle, ""))
	}
	s.add("scores", "Scores by class", c, "The less the two overlap, the better some threshold can part the classes.")
	return nil
}
