package tune

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// The costs were measured with the Gaussian SVM on data of 3,000 to 43,000 rows.
const (
	// budget is the work of one exploration, in fits to all rows. With the
	// final fit, and with poor settings being slower than good ones, it comes to about 30.
	budget = 21
	// A trial costs its share of the rows to the power growth, with a test row counting as testCost of one.
	growth, testCost = 1.2, 1.0 / 3
	// Data of fewer rows gets the work that smallData would: some hundredths of a second.
	smallData = 1000
	// earlyPart is the most of the budget so far that the rounds before the latest may use.
	earlyPart = 0.4

	// Each round has roundRatio times the training rows of the one before, and the first at least minRoundRows.
	roundRatio, minRoundRows = 3, 250
	// pilotRows is the size of the fit that finds the defaults.
	pilotRows = 400
	// A round has enough folds to hold out wantedTestRows, which tell accuracies apart by about half a point.
	// No move is judged on fewer than minTestRows, if there are so many.
	wantedTestRows, minTestRows = 3000, 150
)

// An exploration looks for the best point of a space. It climbs on a small
// subsample first, and goes on from where it ended on ever larger ones, as the
// best point moves with the number of rows.
type exploration struct {
	*space
	rows  float64 // of a fit that costs 1
	spent float64
	best  point
	// order lists the points by their first trial, and latest has the last result of each.
	order  []point
	latest map[point]*entry
}

// explore returns the points that it tried for a candidate with Autos. Unless all failed, one is scored in full.
func explore(ctx context.Context, c *contest, e model.Estimator, plan folds.Plan) ([]*entry, error) {
	order, err := plan.Shuffle(c.data, e.Task())
	if err != nil {
		return nil, err
	}
	s, err := newSpace(e, c.data.WeightScale(), func(e model.Estimator) (model.Estimator, error) { return c.complete(ctx, e, order) })
	if err != nil {
		return []*entry{{estimator: e, err: err}}, ctx.Err()
	}
	x := &exploration{space: s, rows: max(float64(len(order)), smallData), best: s.middle(), latest: map[point]*entry{}}
	rounds := c.rounds(order)
	for k, r := range rounds {
		r.exploration, r.limit = x, budget*math.Pow(earlyPart, float64(len(rounds)-1-k))
		if err := r.run(ctx, k == 0); err != nil {
			return nil, err
		}
	}
	if err := rounds[len(rounds)-1].finish(ctx); err != nil {
		return nil, err
	}
	entries := make([]*entry, len(x.order))
	for k, p := range x.order {
		entries[k] = x.latest[p]
		entries[k].predictions = nil
	}
	return entries, nil
}

// complete fills in the defaults of e from a fit to the first rows of order,
// so that they suit whatever steps come before them. A subsample can lack what
// a fit needs, such as the rank that a step asks for, so all rows get a try too.
func (c *contest) complete(ctx context.Context, e model.Estimator, order []int) (model.Estimator, error) {
	rows := order[:min(len(order), max(pilotRows, 2*len(c.classes)))]
	m, err := c.standIn(e).Train(job.Quiet(ctx), c.data.Subset(rows))
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); ok && stalled.Estimator != nil {
		return stalled.Estimator, nil
	}
	if err != nil && len(rows) < len(order) {
		m, err = c.standIn(e).Train(job.Quiet(ctx), c.data)
	}
	if err != nil {
		return nil, err
	}
	return m.Estimator(), nil
}

// rounds returns the rounds from the smallest. The last has the contest's own splits.
func (c *contest) rounds(order []int) []*round {
	worth := c.rowWorth(order)
	count := c.foldsHolding(wantedTestRows / worth)
	rounds := []*round{{contest: c, folds: count, worth: worth}}
	least := max(minRoundRows, 10*len(c.classes), int(minTestRows/worth/float64(count)))
	for size := len(c.splits[0].Train) / roundRatio; size >= least; size /= roundRatio {
		rounds = append(rounds, &round{contest: c.subsample(order, count, size), folds: count, worth: worth})
	}
	slices.Reverse(rounds)
	return rounds
}

// rowWorth returns how much a row tells about the metric, from 1 down. A metric
// that counts all classes alike is only as sure as the rare ones allow.
func (c *contest) rowWorth(rows []int) float64 {
	if c.classes == nil || c.metric.Name == metrics.Accuracy.Name || c.metric.Needs == metrics.Probabilities {
		return 1
	}
	_, class := c.data.Subset(rows).Target.Classes()
	counts := make([]float64, len(c.classes))
	for _, k := range class {
		counts[k]++
	}
	k, sum := float64(len(counts)), 0.0
	for _, n := range counts {
		sum += float64(len(rows)) / n
	}
	return k * k / sum // the harmonic mean of the counts over their mean
}

// foldsHolding returns the number of splits that hold out so many rows, up to the usual five.
func (c *contest) foldsHolding(rows float64) (count int) {
	for ; count < min(len(c.splits), folds.DefaultCount) && rows > 0; count++ {
		rows -= float64(len(c.splits[count].Test))
	}
	return count
}

// subsample returns the contest on its first count splits, each cut down to the
// size training rows, and as many test rows, that come first in order.
func (c *contest) subsample(order []int, count, size int) *contest {
	var used []int
	position := slices.Repeat([]int{-1}, c.data.Len())
	first := func(rows []int) (kept []int) {
		for k := 0; k < len(order) && len(kept) < size; k++ {
			i := order[k]
			if _, in := slices.BinarySearch(rows, i); !in {
				continue
			}
			if position[i] < 0 {
				position[i], used = len(used), append(used, i)
			}
			kept = append(kept, position[i])
		}
		slices.Sort(kept)
		return kept
	}
	small := &contest{classes: c.classes, metric: c.metric, fullRows: c.fullRows}
	for _, split := range c.splits[:count] {
		small.splits = append(small.splits, model.Split{Train: first(split.Train), Test: first(split.Test)})
	}
	small.data = c.data.Subset(used)
	return small
}
