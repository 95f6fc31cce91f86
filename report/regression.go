package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/svm"
)

const (
	// curvePoints gives a curve a point for about every two pixels of a PNG.
	curvePoints = 400
	// mostTargets is the number of several targets that get pictures.
	mostTargets = 4
	drawCount   = 5
)

// An output is one target of a regression.
type output struct {
	name         string
	position     int
	value, truth []float64 // for all rows; truth is nil without targets
}

func (s *study) outputs() []output {
	names := s.prediction.Targets
	if names == nil {
		names = []string{s.targetName()}
	}
	return each(upTo(min(len(names), mostTargets)), func(k int) output {
		o := output{name: names[k], position: k, value: strided(s.prediction.Value, k, len(names))}
		if s.Scores == nil {
			return o
		}
		targets := s.rows.Target.All()
		if named := slices.Index(s.rows.Target.Names(), o.name); named >= 0 {
			k = named
		}
		o.truth = targets[k].Values
		return o
	})
}

func (s *study) addRegression(ctx context.Context) error {
	outputs, columns := s.outputs(), s.along()
	if s.options.Columns == nil && s.readsText() {
		columns = nil
	}
	if len(outputs) > 1 {
		columns = columns[:min(1, len(columns))]
	}
	for _, o := range outputs {
		for _, j := range columns {
			if err := s.addFit(ctx, o, j); err != nil {
				return err
			}
		}
		if len(columns) > 0 {
			if err := s.addDraws(ctx, o, columns[0]); err != nil {
				return err
			}
		}
		if o.truth == nil {
			h := s.histogram(chart.Bulk("predicted "+o.name, pick(o.value, s.shown)), o.value, 1, oneGroup)
			s.add("predictions", "The predictions", h.counts(rowStyle), "How the model's answers for these rows are spread.")
			continue
		}
		s.addAgreement(o)
		if len(outputs) == 1 {
			s.addResiduals(o)
		}
	}
	return nil
}

// addFit draws the prediction along column j, among the rows.
func (s *study) addFit(ctx context.Context, o output, j int) error {
	c := &chart.Chart{X: s.cells.axis(j), Note: s.cells.held(j)}
	xs, own := c.X.Steps(curvePoints), s.cells.numbers[j]
	// The rows' own values of the column come after those of the curve.
	p, err := ask(ctx, s.model, s.cells.slice([]int{j}, slices.Concat(xs, own)))
	if p == nil {
		return err
	}
	values := strided(p.Value, o.position, max(1, len(p.Targets)))
	curve, caption := values[:curvePoints], "The line is the model's prediction."
	lower, upper, band := s.band(p)
	var ys []float64
	for n := 0; o.truth != nil && n < len(own); n++ {
		ys = append(ys, o.truth[s.shown[n]]-o.value[s.shown[n]]+values[curvePoints+n])
	}
	dots := chart.Bulk("", slices.Concat(ys, curve))
	c.Y = chart.Span(o.name, []float64{dots.Min, dots.Max}, curve, lower, upper)
	if lower != nil {
		c.Band(xs, lower, upper, chart.Style{Name: band, Colour: chart.Faded(chart.Orange, 0.25)})
	}
	if ys != nil {
		if c.Dots(own, ys, nil, named(rowStyle, "rows")); c.Note != "" {
			caption += " Each row is moved up or down to where it would be if its other columns were typical, so its distance from the line is its error."
		}
		caption += " " + s.sampled(c, own, ys)
	}
	c.Line(xs, curve, chart.Style{Name: "prediction", Colour: chart.Vermilion})
	s.add("fit", fmt.Sprintf("The fit along %s", c.X.Label), c, caption)
	return nil
}

// band returns the intervals around a curve, or else the tube of a support vector regression, or nil.
func (s *study) band(p *model.Prediction) (lower, upper []float64, name string) {
	if p.Lower != nil {
		return p.Lower[:curvePoints], p.Upper[:curvePoints], intervalName(p)
	}
	if machine, ok := model.As[*svm.Regressor](s.model); ok && machine.Epsilon() > 0 {
		shifted := func(by float64) []float64 {
			return each(p.Value[:curvePoints], func(y float64) float64 { return y + by })
		}
		return shifted(-machine.Epsilon()), shifted(machine.Epsilon()), "tube of ±epsilon"
	}
	return nil, nil, ""
}

func intervalName(p *model.Prediction) string { return fmt.Sprintf("%.6g%% interval", 100*p.Coverage) }

// addDraws shows functions from the posterior of a model that has one.
func (s *study) addDraws(ctx context.Context, o output, j int) error {
	if _, draws := model.As[model.Sampler](s.model); !draws || s.prediction.FunctionSD == nil {
		return nil
	}
	c := &chart.Chart{X: s.cells.axis(j), Note: s.cells.held(j)}
	xs := c.X.Steps(curvePoints)
	rows := s.cells.slice([]int{j}, xs)
	p, err := ask(ctx, s.model, rows)
	if p == nil {
		return err
	}
	drawn, err := s.draw(ctx, rows, drawCount)
	if drawn == nil {
		return err
	}
	const z = 1.96
	lower, upper := floats.AddScaledTo(make([]float64, len(xs)), p.Value, -z, p.FunctionSD), floats.AddScaledTo(make([]float64, len(xs)), p.Value, z, p.FunctionSD)
	_, _, all := drawn.X.Arrays()
	c.Y = chart.Span(o.name, lower, upper, all)
	c.Band(xs, lower, upper, chart.Style{Name: "95% interval of the function", Colour: chart.Faded(chart.Grey, 0.18)})
	drawFunctions(c, xs, each(upTo(drawCount), func(k int) []float64 { return columnOf(drawn, k) }))
	s.add("samples", "Samples from the posterior", c,
		"Each line is a function that could have given the training rows. They part where the model is unsure. The noise of a measurement comes on top.")
	return nil
}

func drawFunctions(c *chart.Chart, xs []float64, functions [][]float64) {
	for k, ys := range functions {
		style := chart.Series(k, "")
		style.Thin = true
		c.Line(xs, ys, style)
	}
}

func (s *study) addAgreement(o output) {
	xs, ys := pick(o.value, s.shown), pick(o.truth, s.shown)
	c := &chart.Chart{X: chart.Bulk("predicted "+o.name, slices.Concat(xs, ys))}
	c.Y = c.X
	c.Y.Label = "true " + o.name
	c.Dots(xs, ys, nil, rowStyle)
	c.Line(c.X.Steps(2), c.X.Steps(2), named(guideStyle, "perfect"))
	s.add("predicted", "Truth against prediction", c, "The nearer a row is to the diagonal, the better it is predicted.", s.sampled(c, xs, ys))
}

func (s *study) addResiduals(o output) {
	p, label := s.prediction, "true − predicted "+o.name
	residuals := floats.SubTo(make([]float64, p.Rows), o.truth, o.value)
	xs, ys := pick(o.value, s.shown), pick(residuals, s.shown)
	c := &chart.Chart{X: chart.Bulk("predicted "+o.name, xs), Y: chart.Bulk(label, ys)}
	c.Y.Max = math.Max(c.Y.Max, -c.Y.Min)
	c.Y.Min = -c.Y.Max
	if p.Lower == nil {
		c.Dots(xs, ys, nil, rowStyle)
	} else {
		missed := each(s.shown, func(i int) int { return indicator(o.truth[i] < p.Lower[i] || o.truth[i] > p.Upper[i]) })
		c.Dots(xs, ys, missed, named(rowStyle, "in its "+intervalName(p)), named(alertStyle, "outside it"))
	}
	c.Horizontal(0, guideStyle)
	s.add("residuals", "Residuals", c, "A level cloud is good. A bend is a pattern that the model misses, and a funnel means that its errors grow.", s.sampled(c, xs, ys))

	spread := s.histogram(c.Y, residuals, 1, oneGroup).counts(rowStyle)
	spread.Vertical(0, guideStyle)
	s.add("errors", "The spread of the errors", spread, "Rows to the right of the line are predicted too low, and those to the left too high.")
}
