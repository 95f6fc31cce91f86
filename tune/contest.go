package tune

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// searching names the stage in reports of progress.
const searching = "searching"

// A contest scores estimators by one metric on one list of splits.
type contest struct {
	data    *data.Set
	classes []string
	splits  []model.Split
	metric  metrics.Metric
	// fullRows counts the training rows of all splits before any subsampling.
	fullRows int
	layouts  map[int]*layout // by number of splits
}

// An entry is an estimator in a contest.
type entry struct {
	estimator model.Estimator
	// predictions covers the first splits. figure is its score, and share its part of fullRows.
	predictions []*model.Prediction
	figure      metrics.Figure
	share       float64
	err         error
	// steps counts the solver's, in all those fits.
	steps int
}

func trainingRows(splits []model.Split) int {
	rows := 0
	for _, split := range splits {
		rows += len(split.Train)
	}
	return rows
}

func (c *contest) layout(splits int) *layout {
	if c.layouts == nil {
		c.layouts = map[int]*layout{}
	}
	if c.layouts[splits] == nil {
		c.layouts[splits] = newLayout(c.data, c.classes, c.splits[:splits])
	}
	return c.layouts[splits]
}

// scoreAll scores entries on every split: as many at once as a quarter of the
// memory has room for the predictions of, since they share work within a sweep.
func (c *contest) scoreAll(ctx context.Context, entries []*entry) error {
	if len(entries) == 0 {
		return nil
	}
	bytes := int64(c.data.Len()) * 8 * int64(3+2*len(c.classes))
	step := job.Steps(ctx, searching, len(entries)*len(c.splits))
	for batch := range slices.Chunk(entries, max(1, int(job.Memory(ctx)/4/bytes))) {
		if err := c.advance(ctx, batch, len(c.splits), step); err != nil {
			return err
		}
		for _, e := range batch {
			e.predictions = nil
		}
	}
	return nil
}

// advance takes entries that have come equally far to the given number of splits, and scores them.
func (c *contest) advance(ctx context.Context, entries []*entry, splits int, step func()) error {
	from := len(entries[0].predictions)
	sweep := model.Sweep{Data: c.data, Splits: c.splits[from:splits]}
	trials := make([][]model.Trial, len(entries))
	for k, e := range entries {
		sweep.Candidates, trials[k] = append(sweep.Candidates, c.standIn(e.estimator)), make([]model.Trial, splits-from)
	}
	sweep.Report = func(t model.Trial) {
		trials[t.Candidate][t.Split] = t
		step()
	}
	if err := sweep.Run(ctx); err != nil {
		return err
	}
	for k, e := range entries {
		for _, t := range trials[k] {
			e.predictions, e.steps, e.err = append(e.predictions, t.Prediction), e.steps+t.Steps, cmp.Or(e.err, t.Err)
		}
		if e.err == nil {
			l := c.layout(splits)
			e.figure, e.err = c.metric.Figure(l.pool(e.predictions), l.truth)
			e.share = float64(trainingRows(c.splits[:splits])) / float64(c.fullRows)
		}
	}
	return nil
}

// standIn returns e without any calibration that the metric has no use for.
func (c *contest) standIn(e model.Estimator) model.Estimator {
	if c.metric.Needs == metrics.Probabilities || c.metric.Needs == metrics.Intervals {
		return e
	}
	return rewrite(e, func(p part) bool {
		if p.value.Type() != reflect.TypeFor[model.Estimator]() || p.value.IsNil() {
			return false
		}
		outer, ok := reflect.TypeAssert[calibrate.Calibrate](reflect.Indirect(p.value.Elem()))
		if !ok || outer.Base == nil || (outer.Decides() && c.metric.Needs != metrics.Scores) {
			return false
		}
		p.value.Set(reflect.ValueOf(outer.Base))
		return true
	})
}

// compare orders scores from the best.
func (c *contest) compare(a, b float64) int {
	if c.metric.HigherIsBetter {
		a, b = b, a
	}
	return cmp.Compare(a, b)
}

// ranked returns the entries that have not failed, from the best.
func (c *contest) ranked(entries []*entry) []*entry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.err != nil })
	order, flexibility := map[*entry]int{}, map[*entry]float64{}
	kinds := map[string]int{}
	for k, e := range entries {
		kind, f := measure(e.estimator)
		if _, known := kinds[kind]; !known {
			kinds[kind] = k
		}
		order[e], flexibility[e] = kinds[kind], f
	}
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(c.compare(a.figure.Value, b.figure.Value), order[a]-order[b], cmp.Compare(flexibility[a], flexibility[b]))
	})
	return entries
}
