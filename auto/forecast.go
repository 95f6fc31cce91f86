package auto

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/tune"
)

const (
	// A process on more than exactRows is sparse. On 19,000 hourly values, those inducing rows forecast within 2% of the best possible.
	exactRows, inducingRows = 6000, 1280
	// backtestRows are enough to tell the error of a forecast.
	backtestRows = 20_000
)

// forecast is fit for rows that have [data.Set.Clocks], whose successors will lie beyond them. It fits a model
// that uses the time and one that ignores it, and keeps the one that better predicts later rows from earlier ones.
func (s search) forecast(ctx context.Context, d *data.Set, clocks []int) (*tune.Model, error) {
	timed, err := s.withTime(ctx, d)
	if err != nil {
		return nil, err
	}
	rivals := []*pipeline.Model{timed}
	if timeless, err := s.withoutTime(job.Quiet(ctx), d, clocks); err == nil { // there may be no other input
		rivals = []*pipeline.Model{timeless, timed}
	}
	var best *tune.Model
	var candidates []model.Candidate
	for _, rival := range rivals {
		v, err := s.backtest(job.WithNotices(ctx, nil), rival, d, clocks[0])
		c := model.Candidate{Estimator: rival.Estimator(), Score: v.Score, Share: 1}
		if err != nil {
			c.Failure = err.Error()
		} else if best == nil || s.metric.Better(v.Score, best.Validation.Score) {
			best = &tune.Model{Winner: rival, Validation: v}
		}
		candidates = append(candidates, c)
	}
	if best == nil { // as where a class comes only late
		tune.NoticeDates(ctx, d)
		return s.choose(ctx, d)
	}
	if best.Candidates = candidates; !best.Validation.Forward {
		tune.NoticeDates(ctx, d)
	}
	return best, ctx.Err()
}

// withTime fits a Gaussian process to a number, since its default kernel has a trend and seasons.
func (s search) withTime(ctx context.Context, d *data.Set) (*pipeline.Model, error) {
	if s.Task() != model.Regression {
		return winner(s.choose(ctx, d))
	}
	process := gp.Regression{Seed: s.recipe.Seed}
	if d.Len() > exactRows {
		process.Inducing = inducingRows
	}
	return s.pipeline(nil, process).Fit(ctx, d)
}

func (s search) withoutTime(ctx context.Context, d *data.Set, clocks []int) (*pipeline.Model, error) {
	var encode prep.Encode
	for _, j := range slices.Sorted(slices.Values(clocks)) {
		encode.Drop = append(encode.Drop, d.ColumnName(j))
	}
	d = d.WithoutColumns(encode.Drop)
	s.flag = telling(d, s.Task())
	m, err := winner(s.choose(ctx, d))
	if err != nil {
		return nil, err
	}
	if encode.Flag = s.flag; s.flag != nil {
		m.Steps = m.Steps[1:]
	}
	m.Steps = slices.Concat([]prep.Step{encode}, m.Steps) // its settings then give the same model on all columns
	return m, nil
}

func winner(m *tune.Model, err error) (*pipeline.Model, error) {
	if err != nil {
		return nil, err
	}
	p, _ := model.As[*pipeline.Model](m) // every candidate is a pipeline
	return p, nil
}

// backtest scores the settings of m on the later half of the rows, each from the periods before its own. Rows
// in groups are held out by those instead. A process whose intervals were too narrow there gets wider ones.
func (s search) backtest(ctx context.Context, m *pipeline.Model, d *data.Set, clock int) (v model.Validation, err error) {
	if d.Groups == nil && d.Times == nil {
		d = inTime(d, clock)
	}
	if d, err = s.sample(d, backtestRows); err != nil {
		return v, err
	}
	// The rows are prepared but once, or a category that comes late would leave a length without its column.
	if d, err = m.Prepare(ctx, d); err != nil {
		return v, err
	}
	plan := s.recipe.plan()
	plan.Recent = true
	held, err := tune.CrossValidate(ctx, s.refitted(m.Inner.Estimator(), d.Len()), d, plan)
	if err != nil {
		return v, err
	}
	if process, ok := m.Inner.(*gp.Regressor); ok {
		process.Settings.Widen = widening(held, process.Settings.Widen)
	}
	figure, err := s.metric.Figure(held.Prediction, held.Truth)
	v = model.Validation{Metric: s.metric.Name, Score: figure.Value, Folds: len(held.Splits), Rows: len(held.Rows), Forward: d.Times != nil}
	if figure.Baseline != nil {
		v.Baseline = *figure.Baseline
	}
	return v, err
}

// refitted returns the settings to fit in each period of a backtest. On few rows a process
// learns its kernel anew, since one that was learned from the held-out rows would flatter it.
func (s search) refitted(e model.Estimator, rows int) model.Estimator {
	switch e := e.(type) {
	case calibrate.Calibrate:
		if s.metric.Needs != metrics.Probabilities && s.metric.Needs != metrics.Intervals {
			return e.Base
		}
	case gp.Regression:
		if rows <= nestedRows {
			return gp.Regression{Seed: e.Seed}
		}
	}
	return e
}

// inTime returns the rows that have a time in the given column, with that as their Times.
func inTime(d *data.Set, clock int) *data.Set {
	d = d.Subset(slices.DeleteFunc(data.Positions[int](0, d.Len()), func(i int) bool { return math.IsNaN(d.X.Row(i).At(clock)) }))
	d.Times = d.X.Column(clock)
	return d
}

// widening returns the value of widen at which the intervals would have held their share of the held-out rows, or else the one that they had.
func widening(held *tune.HeldOut, had float64) float64 {
	// Fewer rows have no such quantile. Beyond most, the misses are those of one break, or of fits to a handful of rows.
	const fewRows, most = 20, 2
	p := held.Prediction
	misses := make([]float64, p.Rows)
	for i, y := range held.Truth.Target.Values {
		misses[i] = math.Abs(y-p.Value[i]) / (p.Upper[i] - p.Value[i])
	}
	slices.Sort(misses)
	if needed := stat.Quantile(p.Coverage, stat.Empirical, misses, nil); needed > 1 && p.Rows >= fewRows {
		return math.Ceil(100*min(needed, most)*cmp.Or(had, 1)) / 100
	}
	return had
}
