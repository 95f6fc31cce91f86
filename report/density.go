package report

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

var densityStyle = chart.Style{Name: "the model's density", Colour: chart.Vermilion}

func (s *study) addDensity(ctx context.Context) error {
	columns := s.along()
	// A model that cannot draw rows in the data's columns has no density in their units either.
	if drawn, err := s.draw(ctx, nil, 1); err != nil {
		return err
	} else if drawn == nil {
		columns = nil
	}
	if len(columns) == 2 {
		if err := s.addLevels(ctx, columns); err != nil {
			return err
		}
	}
	for _, j := range columns {
		if err := s.addMarginal(ctx, j); err != nil {
			return err
		}
	}
	if s.prediction.Novel != nil {
		return s.addNovelty(ctx)
	}
	logs := s.prediction.LogDensity
	if s.cells == nil || s.cells.width() > 1 || s.Pictures == nil {
		c := s.histogram(chart.Bulk("log density", pick(logs, s.shown)), logs, 1, oneGroup).counts(rowStyle)
		s.add("scores", "How likely the rows are", c, "Rows far to the left are ones that the model did not expect.")
	}
	s.listUnusual("log density", logs)
	return nil
}

// addMarginal draws the density of one column over the histogram of the rows.
func (s *study) addMarginal(ctx context.Context, j int) error {
	axis := s.cells.axis(j)
	values := columnOf(s.rows, j)
	h := s.histogram(axis, values, 1, oneGroup)
	known := slices.DeleteFunc(slices.Clone(s.counted), func(i int) bool { return math.IsNaN(values[i]) })
	if len(known) == 0 {
		return nil
	}
	floats.Scale(1/(h.binWidth()*floats.Sum(each(known, s.rows.Weight))), h.heights[0])
	density, caption := s.exactDensity, ""
	if s.cells.width() > 1 {
		density, caption = s.drawnDensity, "The line is counted from random draws of the model, so it takes in all values of the other columns."
	}
	xs, ys, err := density(ctx, j, axis)
	if ys == nil {
		return err
	}
	c := h.chart("density", named(rowStyle, "rows"))
	c.Y.Max = min(max(c.Y.Max, chart.Span("", ys).Max), 3*c.Y.Max)
	c.Line(xs, ys, densityStyle)
	s.add("density", "The density of "+axis.Label, c, "The bars are the histogram of the rows, on the same scale as the line.", caption)
	return nil
}

func (s *study) exactDensity(ctx context.Context, j int, axis chart.Axis) (xs, ys []float64, err error) {
	xs = axis.Steps(curvePoints)
	p, err := ask(ctx, s.model, s.cells.slice([]int{j}, xs))
	if p == nil {
		return nil, nil, err
	}
	return xs, each(p.LogDensity, math.Exp), nil
}

// drawnDensity counts draws, which integrates the other columns out.
func (s *study) drawnDensity(ctx context.Context, j int, axis chart.Axis) (xs, ys []float64, err error) {
	const bins, drawnValues, mostDraws = 80, 4_000_000, 400_000 // a bin is then within 1 or 2%
	count := min(mostDraws, drawnValues/s.cells.width())
	drawn, err := s.draw(ctx, nil, count)
	if drawn == nil {
		return nil, nil, err
	}
	if drawn, err = s.input.Align(drawn); err != nil {
		return nil, nil, err
	}
	h := histogram{axis, [][]float64{make([]float64, bins)}}
	for _, x := range columnOf(drawn, j) {
		h.add(0, x, 1/(h.binWidth()*float64(count)))
	}
	return each(upTo(bins), func(k int) float64 { return axis.Min + (float64(k)+0.5)*h.binWidth() }), h.heights[0], nil
}

// draw samples the model. If the model refuses, it returns neither draws nor an error.
func (s *study) draw(ctx context.Context, at *data.Set, count int) (drawn *data.Set, err error) {
	drawn, err = model.Sample(job.Quiet(ctx), s.model, at, model.Sampling{Count: count, Seed: s.options.Seed})
	if errors.Is(err, data.ErrInvalid) {
		job.Notice(ctx, "a picture is left out: %v", err)
		drawn, err = nil, nil
	}
	return drawn, err
}

// addLevels tints the smallest regions of a plane that hold given shares of the density on it.
func (s *study) addLevels(ctx context.Context, columns []int) error {
	view, err := s.slice(ctx, columns)
	if err != nil {
		return err
	}
	field, p, err := s.survey(ctx, view)
	if p == nil {
		return err
	}
	peak := slices.Max(p.LogDensity)
	if !words.Finite(peak) {
		return nil
	}
	field.Values = each(p.LogDensity, func(log float64) float64 { return math.Exp(log - peak) })
	heights := slices.Sorted(slices.Values(field.Values))
	below := floats.CumSum(make([]float64, len(heights)), heights)
	for k, share := range []float64{0.95, 0.8, 0.5} {
		at, _ := slices.BinarySearch(below, (1-share)*below[len(below)-1])
		view.Region(field, 0.999*heights[at], chart.Style{Name: words.Exact(100*share) + "%", Colour: chart.Tint(chart.Orange, 0.18+0.24*float64(k))})
	}
	view.Dots(view.xs, view.ys, nil, named(rowStyle, "rows"))
	caption := "Each tint is the smallest region that holds that share of the model's density in this picture."
	if view.Note != "" {
		caption += " The other columns are held at their medians, so the rows may spread more widely than the tints."
	}
	s.add("regions", "Where the rows are expected", view.Chart, caption, s.sampled(view.Chart, view.xs, view.ys))
	return nil
}
