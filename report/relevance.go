package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

const (
	// effort is the number of multiplications that the extra predictions of one picture may take.
	effort = 4e10
	// mostPredictions bounds them where the model is cheap.
	mostPredictions = 30_000
	// mostBars is the number of names that fit an axis.
	mostBars = 16
)

// support returns nil for a model that has no expansion.
func (s *study) support() *model.Expansion {
	if inner, ok := model.As[model.Expander](s.model); ok {
		return inner.Support()
	}
	return nil
}

// precomputed reports whether the columns are kernel values, which mean nothing one by one.
func (s *study) precomputed() bool {
	e := s.support()
	if e == nil {
		return false
	}
	_, byID := e.Kernel.(kernel.Precomputed)
	return byID
}

// affordable returns the number of extra rows that a picture may have predicted.
func (s *study) affordable() int {
	terms := float64(s.description.Rows)
	if e := s.support(); e != nil {
		terms = float64(e.Rows.Len())
		if _, linear := kernel.AsLinear(e.Kernel); linear {
			terms = float64(e.Outputs())
		}
	}
	const kernelCost = 30
	cost := terms * float64(s.input.Width+kernelCost)
	if s.prediction.FunctionSD != nil {
		cost += terms * terms / 2
	}
	return int(min(mostPredictions, effort/max(1, cost)))
}

// A relevance is the mean change in the model's answer when a column is shuffled among the rows.
type relevance struct {
	column int
	change float64
}

// answer returns the model's finest output, with one or more values a row, and the axis of a change in it.
func (s *study) answer(p *model.Prediction) ([]float64, chart.Axis) {
	switch {
	case p.Probabilities != nil:
		// What one class gains, another loses: halving counts it once.
		return floats.ScaleTo(make([]float64, len(p.Probabilities)), 0.5, p.Probabilities), chart.Axis{Label: "mean change in probability", Unit: chart.Percent}
	case p.Value != nil:
		return p.Value, chart.Axis{Label: "mean change in predicted " + cmp.Or(words.Listing(p.Targets), s.targetName())}
	case s.task == model.Density:
		floor := max(-math.MaxFloat32, median(pick(s.prediction.LogDensity, s.shown))) - 50 // keeps one far row, or a density of 0, from deciding the order
		return each(p.LogDensity, func(log float64) float64 { return max(log, floor) }), chart.Axis{Label: "mean change in log density"}
	case p.ClassScores != nil && s.input.Width > widestSlice: // one column of many seldom changes a label
		return p.ClassScores, chart.Axis{Label: "mean change in the class scores"}
	case p.Class != nil && p.Score == nil:
		halves := make([]float64, p.Rows*len(p.Classes))
		for i, k := range p.Class {
			halves[i*len(p.Classes)+k] = 0.5
		}
		return halves, chart.Axis{Label: "rows whose predicted class changes", Unit: chart.Percent}
	}
	return p.Score, chart.Axis{Label: "mean change in score"}
}

func (s *study) targetName() string { return cmp.Or(s.input.Target, "target") }

// measureRelevance ranks the columns, unless there is only one or that would take too long.
func (s *study) measureRelevance(ctx context.Context) error {
	const leastRows = 20
	if s.cells == nil || s.cells.width() < 2 || s.cells.rows < 2 || s.precomputed() {
		return nil
	}
	width := s.cells.width()
	n := min(s.cells.rows, mostDots, s.affordable()/width)
	if n < min(leastRows, s.cells.rows) {
		return nil
	}
	// The rows are in random order, so the next one's cell is a random one, and never the row's own.
	rows, next := s.cells.subset(upTo(n)), s.cells.subset(append(upTo(n)[1:], 0))
	p, err := s.model.Predict(job.Quiet(ctx), rows.set())
	if err != nil {
		return err
	}
	var before []float64
	before, s.changes = s.answer(p)
	step := job.Steps(ctx, "shuffling columns", width)
	for j := range width {
		shuffled := *rows
		if shuffled.numbers, shuffled.text = slices.Clone(rows.numbers), slices.Clone(rows.text); j < len(rows.numbers) {
			shuffled.numbers[j] = next.numbers[j]
		} else {
			shuffled.text[j-len(rows.numbers)] = next.text[j-len(rows.numbers)]
		}
		if p, err = ask(ctx, s.model, shuffled.set()); p == nil {
			s.relevance = nil
			return err
		}
		after, _ := s.answer(p)
		s.relevance = append(s.relevance, relevance{j, floats.Distance(before, after, 1) / float64(n)})
		step()
	}
	slices.SortStableFunc(s.relevance, func(a, b relevance) int { return cmp.Compare(b.change, a.change) })
	return nil
}

func (s *study) addRelevance() {
	if s.readsText() || s.relevance == nil {
		s.addWeights()
	}
	if s.relevance == nil {
		return
	}
	top := s.relevance[:min(mostBars, len(s.relevance))]
	c := bars(s.changes, each(top, func(r relevance) string { return s.cells.name(r.column) }), each(top, func(r relevance) float64 { return r.change }),
		chart.Style{}, chart.Style{Colour: chart.Blue})
	if len(top) < len(s.relevance) {
		c.Note = fmt.Sprintf("The first %d of %s", len(top), words.Count(len(s.relevance), "column"))
	}
	s.add("relevance", "Which columns matter", c, "How far the model's answer moves when one column is shuffled among the rows.",
		"This shows what the model uses, and not what causes what; columns that carry the same information share the credit.")
}

// addWeights shows the heaviest terms of a linear model of text, or of more columns than can be shuffled.
func (s *study) addWeights() {
	e := s.support()
	if e == nil || e.Outputs() > 1 {
		return
	}
	weights, _, err := e.LinearWeights()
	if err != nil || weights == nil {
		return
	}
	w := weights.Row(0)
	top := largest(len(w.Values), mostBars, func(k int) float64 { return math.Abs(w.Values[k]) })
	if len(top) < 2 {
		return
	}
	slices.SortStableFunc(top, func(a, b int) int { return cmp.Compare(w.Values[b], w.Values[a]) })
	name := func(k int) string { return inputName(e.Rows.Schema(), w.Column(k)) }
	down, up := chart.Series(0, "lowers the answer"), chart.Series(1, "raises it")
	if classes := s.prediction.Classes; classes != nil {
		down.Name, up.Name = "points to "+classes[0], "points to "+classes[1]
	}
	c := bars(chart.Axis{Label: "weight"}, each(top, name), pick(w.Values, top), down, up)
	s.add("weights", "The heaviest terms", c, fmt.Sprintf("The %d largest of the model's %s, on the scale of the prepared columns.",
		len(top), words.Count(weights.Width(), "weight")))
}

// bars draws a named bar for each value, in one style below zero and another above.
func bars(axis chart.Axis, names []string, values []float64, below, above chart.Style) *chart.Chart {
	c := &chart.Chart{X: chart.Span(axis.Label, values, []float64{0}), Y: chart.Named("", names)}
	if c.X.Unit = axis.Unit; slices.Min(values) >= 0 {
		c.X.Min = 0
	}
	half := min(0.36, 0.05*float64(len(values))) // a few bars do not grow fat
	var boxes [2][]chart.Box
	for k, x := range values {
		side := 0
		if x > 0 {
			side = 1
		}
		boxes[side] = append(boxes[side], chart.Box{Right: x, Bottom: float64(k) - half, Top: float64(k) + half})
	}
	c.Boxes(below, boxes[0]...)
	c.Boxes(above, boxes[1]...)
	return c
}
