package report

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
)

// slice returns the plane of two columns, with the others at their typical values.
func (s *study) slice(ctx context.Context, columns []int) (*plane, error) {
	view := &plane{
		Chart: &chart.Chart{X: s.cells.axis(columns[0]), Y: s.cells.axis(columns[1]), Note: s.cells.held(columns...)},
		xs:    s.cells.numbers[columns[0]], ys: s.cells.numbers[columns[1]],
		predict: func(ctx context.Context, xs, ys []float64) (*model.Prediction, error) {
			return ask(ctx, s.model, s.cells.slice(columns, xs, ys))
		},
	}
	if view.Note != "" {
		view.caption = "Rows differ from the slice in their other columns, so the tint behind one need not be its answer."
	}
	if rings := s.rings(); rings != nil {
		xs, ys := s.restore(ctx, rings, columns[0], view.X), s.restore(ctx, rings, columns[1], view.Y)
		if xs != nil && ys != nil {
			view.ringXs, view.ringYs = xs, ys
		}
	}
	return view, ctx.Err()
}

// prepare returns rows as the model inside any pipeline takes them, and that model.
func (s *study) prepare(ctx context.Context, d *data.Set) (*data.Set, model.Model, error) {
	p, ok := model.As[*pipeline.Model](s.model)
	if !ok {
		return d, s.model, nil
	}
	d, err := p.Prepare(job.Quiet(ctx), d)
	return d, p.Inner, err
}

// restore returns input j of prepared rows in its own units, or NaN beyond the axis. It
// returns nil unless the preparation keeps the column, and its order, as scaling does.
func (s *study) restore(ctx context.Context, prepared *data.Set, j int, axis chart.Axis) []float64 {
	raw := axis.Steps(curvePoints)
	ruler, _, err := s.prepare(ctx, s.cells.slice([]int{j}, raw))
	if err != nil {
		return nil
	}
	schema := prepared.Schema()
	k := slices.IndexFunc(upTo(min(schema.Width, widest)), func(k int) bool { return inputName(schema, k) == s.cells.name(j) })
	if k < 0 {
		return nil
	}
	marks := columnOf(ruler, k)
	if !slices.IsSorted(marks) || len(slices.Compact(slices.Clone(marks))) < len(marks) {
		return nil
	}
	var inverse interp.PiecewiseLinear
	_ = inverse.Fit(marks, raw) // it always returns nil
	return each(columnOf(prepared, k), func(x float64) float64 {
		if x < marks[0] || x > marks[len(marks)-1] {
			return math.NaN()
		}
		return inverse.Predict(x)
	})
}

func columnOf(d *data.Set, j int) []float64 {
	return each(upTo(d.Len()), func(i int) float64 { return d.X.Row(i).At(j) })
}

// project returns a plane through the prepared rows, or nil if they hold no numbers.
func (s *study) project(ctx context.Context) (*plane, error) {
	d, inner, err := s.prepare(ctx, s.rows.Subset(s.shown))
	if err != nil || d.X.Width() < 2 || d.Len() < 3 {
		return nil, err
	}
	space := newSpace(d, s.random())
	if len(s.prediction.Classes) == 2 && s.prediction.Score != nil {
		return s.projectOnScore(ctx, space, inner)
	}
	view := &plane{Chart: &chart.Chart{Note: "Projection of " + words.Count(d.X.Width(), "prepared column")}}
	var groups []int
	names := [2]string{"first principal component", "second principal component"}
	if view.caption = "The plane is the one along which the rows vary most."; s.prediction.Class != nil {
		groups, names = pick(s.prediction.Class, s.shown), [2]string{"first direction", "second direction"}
		view.caption = "The plane is the one that best parts the centres of the predicted classes."
	}
	first := space.direction(groups, nil)
	second := space.direction(groups, first)
	view.xs, view.ys = space.along(first, d), space.along(second, d)
	view.X, view.Y = chart.Bulk(names[0], view.xs), chart.Bulk(names[1], view.ys)
	if d.X.Width() > widest || len(d.Text) > 0 || s.task == model.Novelty || !s.speaksFor(ctx, inner, d) {
		return view, ctx.Err()
	}
	view.caption += " Rows lie off the plane, so the tint behind one need not be its answer."
	view.predict = func(ctx context.Context, xs, ys []float64) (*model.Prediction, error) {
		return ask(ctx, inner, space.points(first, second, xs, ys))
	}
	return view, nil
}

// speaksFor reports whether the inner model gives the shown rows the labels that the whole does. A wrapper may change them.
func (s *study) speaksFor(ctx context.Context, inner model.Model, prepared *data.Set) bool {
	p, err := inner.Predict(job.Quiet(ctx), prepared)
	return err == nil && slices.Equal(p.Class, pick(s.prediction.Class, s.shown))
}

// projectOnScore has the score of two classes as one axis, so that boundary and margins are straight, and exact for every row.
func (s *study) projectOnScore(ctx context.Context, space *space, inner model.Model) (*plane, error) {
	direction := space.direction(nil, nil)
	view := &plane{
		xs: pick(s.prediction.Score, s.shown), ys: space.along(direction, space.rows),
		caption: "Across is the model's own score, so the tint behind each row is its answer. Upward is the direction in which the rows vary most.",
	}
	view.Chart = &chart.Chart{
		X: chart.Bulk(s.scoreLabel(), view.xs), Y: chart.Bulk("first principal component", view.ys),
		Note: "Projection of " + words.Count(space.rows.X.Width(), "prepared column"),
	}
	if cut, ok := s.cut(); ok {
		view.predict = func(_ context.Context, xs, _ []float64) (*model.Prediction, error) {
			p := &model.Prediction{Rows: len(xs), Classes: s.prediction.Classes, Score: xs}
			for _, x := range xs {
				p.Class = append(p.Class, indicator(x > cut))
				p.ClassScores = append(p.ClassScores, cut, x)
			}
			return p, nil
		}
	} else {
		view.caption = "Across is the model's own score. Upward is the direction in which the rows vary most."
	}
	rings := s.rings()
	if rings == nil {
		return view, nil
	}
	p, err := ask(ctx, inner, rings)
	if p != nil {
		view.ringXs, view.ringYs = p.Score, space.along(direction, rings)
	}
	return view, err
}

// cut returns the score above which rows get the later of two classes, if one score parts them. Calibration moves it from 0.
func (s *study) cut() (float64, bool) {
	below, above := math.Inf(-1), math.Inf(1)
	for i, score := range s.prediction.Score {
		if s.prediction.Class[i] == 0 {
			below = max(below, score)
		} else {
			above = min(above, score)
		}
	}
	if below <= 0 && above > 0 {
		return 0, true
	}
	return (below + above) / 2, below < above && words.Finite(below+above)
}
