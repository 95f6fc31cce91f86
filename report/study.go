package report

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

const (
	// mostDots is about as many as can be told apart in a picture.
	mostDots = 1000
	// leastDotsOfAClass keeps a rare class in sight.
	leastDotsOfAClass = 25
	// unusualDots is the number of a detector's lowest scores that are always shown.
	unusualDots = 50
	// mostClassStyles is the number of classes that a key has room for. The rest are drawn alike.
	mostClassStyles = 12
)

// A study is a report in the making, with what its pictures share.
type study struct {
	*Report
	options     Options
	model       model.Model
	description account.Description
	input       data.Schema
	task        model.Task

	rows       *data.Set         // with the model's columns
	prediction *model.Prediction // of rows
	counted    []int             // the rows with a positive weight and, if any has one, a target
	shown      []int             // those of them that are drawn as dots

	// class has each row's class as a position in classes: the true one, or without targets the predicted one.
	classes []string
	class   []int
	// styleOf gives the position in styles of each class.
	styles  []chart.Style
	styleOf []int

	cells     *cells // of the shown rows; nil if they have too many columns
	relevance []relevance
	changes   chart.Axis // what relevance is measured in
}

func newStudy(ctx context.Context, m model.Model, d *data.Set, options Options) (s *study, err error) {
	summary, task := m.Summary(), m.Estimator().Task()
	s = &study{
		Report: &Report{}, options: options, model: m, task: task, input: summary.Input,
		description: account.Description{Estimator: m.Estimator(), Summary: summary},
	}
	if s.rows, err = s.input.Align(d); err != nil {
		return nil, err
	}
	if err := s.checkColumns(); err != nil {
		return nil, err
	}
	job.Stage(ctx, "predicting")
	if s.prediction, err = m.Predict(ctx, s.rows); err != nil {
		return nil, err
	}
	if err := s.score(); err != nil {
		return nil, err
	}
	s.pickDots()
	s.cells = newCells(s.input, s.rows.Subset(s.shown))
	return s, s.measureRelevance(ctx)
}

// score finds the rows that count, and how well they are predicted.
func (s *study) score() (err error) {
	target := s.rows.Target
	for i := range s.rows.Len() {
		if s.rows.Weight(i) > 0 {
			s.counted = append(s.counted, i)
		}
	}
	if len(s.counted) == 0 {
		return data.Invalid("the data has no rows to report on")
	}
	s.classes, s.class = s.prediction.Classes, s.prediction.Class
	if s.task.Supervised() {
		if target == nil || !slices.ContainsFunc(s.counted, func(i int) bool { return !target.Missing(i) }) {
			return nil
		}
		s.counted = slices.DeleteFunc(s.counted, target.Missing)
	}
	if s.task == model.Classification {
		s.classes, s.class = metrics.TrueClasses(s.classes, target)
	}
	s.Scores, err = metrics.Evaluate(s.prediction, s.rows)
	return err
}

// pickDots takes rows at random, then the most unusual or more of any class that got few, and gives the commonest classes a style each.
func (s *study) pickDots() {
	order := slices.Clone(s.counted)
	s.random().Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	s.shown = slices.Clone(order[:min(mostDots, len(order))])
	if p := s.prediction; p.Novel != nil && p.Score != nil {
		s.shown = append(s.shown, slices.DeleteFunc(s.unusual(p.Score, unusualDots), func(i int) bool { return slices.Contains(s.shown, i) })...)
	}
	if s.class == nil {
		return
	}
	sizes := make([]int, len(s.classes))
	for _, i := range order {
		sizes[s.class[i]]++
	}
	styled := largest(len(sizes), mostClassStyles, func(k int) float64 { return float64(sizes[k]) })
	slices.Sort(styled)
	s.styleOf = slices.Repeat([]int{len(styled)}, len(sizes))
	for position, k := range styled {
		s.styleOf[k], s.styles = position, append(s.styles, chart.Series(position, s.classes[k]))
	}
	if len(styled) < len(sizes) {
		s.styles = append(s.styles, chart.Style{Name: "other", Colour: chart.Tint(chart.Grey, 0.45)})
	}
	dots := make([]int, len(s.styles))
	for n, i := range order {
		style := s.styleOf[s.class[i]]
		if dots[style]++; n >= mostDots && dots[style] <= leastDotsOfAClass {
			s.shown = append(s.shown, i)
		}
	}
}

func (s *study) random() *rand.Rand { return rand.New(rand.NewPCG(s.options.Seed, 1)) }

// sampled says, for a caption, which rows the dots of a chart are.
func (s *study) sampled(c *chart.Chart, xs, ys []float64) string {
	inside := 0
	for i, x := range xs {
		if c.X.Holds(x) && c.Y.Holds(ys[i]) {
			inside++
		}
	}
	switch {
	case len(s.shown) < len(s.counted) && s.prediction.Novel != nil:
		return fmt.Sprintf("The dots are the %d most unusual of the %s, and a sample of the rest.", unusualDots, words.Count(len(s.counted), "row"))
	case len(s.shown) < len(s.counted):
		return fmt.Sprintf("The dots are a sample of the %s.", words.Count(len(s.counted), "row"))
	case inside < len(xs):
		return fmt.Sprintf("Left out, as far off or lacking a value: %s.", words.Count(len(xs)-inside, "row"))
	}
	return ""
}

// ask predicts rows that a picture has made up. They may lie outside the domain of
// the kernel, which is no fault of the user's: it then returns neither a prediction nor an error.
func ask(ctx context.Context, m model.Model, d *data.Set) (p *model.Prediction, err error) {
	if p, err = m.Predict(job.Quiet(ctx), d); errors.Is(err, data.ErrInvalid) {
		job.Notice(ctx, "a picture is left out, since the model does not take all the rows between the given ones: %v", err)
		p, err = nil, nil
	}
	return p, err
}
