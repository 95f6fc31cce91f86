package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// The costs were measured with the Gaussian SVM on data of 3,000 to 43,000 rows.
const (
	// budget is the work of one exploration, in fits to all rows. With the
	// final fit, and with poor settings being slower than good ones, it comes to about 30.
	budget = 22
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
	// A round uses enough folds to hold out wantedTestRows, which tell accuracies apart by about half a point.
	wantedTestRows = 3000

	// wideStride is the first stride of a round that can afford wideTrials, which is four rings of neighbours.
	wideStride, wideTrials = 2, 16
	// maxChallengers is the number of points that go on after the first fold.
	maxChallengers = 2
)

// An exploration looks for the best point of a space. It climbs on a small
// subsample first, and goes on from where it ended on ever larger ones, as the
// best point moves with the number of rows.
type exploration struct {
	*space
	rows float64 // that a fit of cost 1 has
	// order lists the points by their first trial, and entries has the latest result of each.
	order   []string
	entries map[string]*entry
	best    point

	progress func(done float64)
	spent    float64
}

// explore returns the points that it tried for a candidate with Autos. Unless all failed, one is scored in full.
func explore(ctx context.Context, c *contest, e model.Estimator, plan folds.Plan) ([]*entry, error) {
	order, err := plan.Shuffle(c.data, e.Task())
	if err != nil {
		return nil, err
	}
	pilot := c.data.Subset(slices.Sorted(slices.Values(order[:min(len(order), max(pilotRows, 2*len(c.classes)))])))
	s, err := newSpace(ctx, e, func(e model.Estimator) (model.Model, error) { return c.standIn(e).Train(job.Quiet(ctx), pilot) })
	if err != nil {
		return []*entry{{estimator: leftOut(e, 0), err: err}}, ctx.Err()
	}
	x := &exploration{
		space: s, rows: max(float64(len(order)), smallData), entries: map[string]*entry{}, best: s.middle(),
		progress: func(done float64) { job.Progress(ctx, "searching", done) },
	}
	rounds := c.rounds(order)
	for k, r := range rounds {
		r.exploration = x
		r.limit = budget * math.Pow(earlyPart, float64(len(rounds)-1-k))
		if err := r.run(ctx, k == 0); err != nil {
			return nil, err
		}
	}
	if err := rounds[len(rounds)-1].finish(ctx); err != nil {
		return nil, err
	}
	entries := make([]*entry, len(x.order))
	for k, key := range x.order {
		entries[k] = x.entries[key]
		entries[k].predictions = nil
	}
	return entries, nil
}

// A round is the part of an exploration at one size of training set.
type round struct {
	*exploration
	*contest
	// folds is the number of splits that a point must win on.
	folds int
	// limit is the most that the exploration may have spent when the round ends.
	limit float64
	tried map[string]*entry
}

// rounds returns the rounds from the smallest. The last has the contest's own splits.
func (c *contest) rounds(order []int) []*round {
	count := 0
	for held := 0; count < min(len(c.splits), folds.DefaultCount) && held < wantedTestRows; count++ {
		held += len(c.splits[count].Test)
	}
	rounds := []*round{{contest: c, folds: count}}
	for size := len(c.splits[0].Train) / roundRatio; size >= max(minRoundRows, 10*len(c.classes)); size /= roundRatio {
		rounds = append(rounds, &round{contest: c.subsample(order, count, size), folds: count})
	}
	slices.Reverse(rounds)
	return rounds
}

// subsample returns the contest on its first folds, cut down to the training
// rows that come first in order, and to a number of test rows in proportion.
func (c *contest) subsample(order []int, folds, size int) *contest {
	small := &contest{classes: c.classes, metric: c.metric, fullRows: c.fullRows}
	var used []int
	position := map[int]int{}
	first := func(rows []int, count int) (kept []int) {
		for _, i := range order {
			if _, in := slices.BinarySearch(rows, i); !in {
				continue
			}
			if _, known := position[i]; !known {
				position[i], used = len(used), append(used, i)
			}
			if kept = append(kept, position[i]); len(kept) == count {
				break
			}
		}
		slices.Sort(kept)
		return kept
	}
	for _, split := range c.splits[:folds] {
		small.splits = append(small.splits, model.Split{Train: first(split.Train, size), Test: first(split.Test, size)})
	}
	small.data = c.data.Subset(used)
	return small
}

// cost returns the work of taking one point from one number of splits to another.
func (r *round) cost(from, to int) float64 {
	cost := 0.0
	for _, split := range r.splits[from:to] {
		cost += math.Pow((float64(len(split.Train))+testCost*float64(len(split.Test)))/r.rows, growth)
	}
	return cost
}

// left returns the work that the round has left, less that of scoring its winner on the remaining folds.
func (r *round) left() float64 {
	return r.limit - r.spent - r.cost(r.folds, min(len(r.splits), folds.DefaultCount))
}

// run climbs from the best point so far, in wide strides and then in short ones.
func (r *round) run(ctx context.Context, first bool) error {
	r.tried = map[string]*entry{}
	if err := r.take(ctx, r.enter([]point{r.best}), r.folds); err != nil {
		return err
	}
	survey := r.survey(r.best, wideStride)
	if first || float64(len(survey))*r.cost(0, 1) < r.left()/3 {
		if _, err := r.challenge(ctx, survey, first); err != nil {
			return err
		}
	}
	stride := wideStride
	if r.left() < wideTrials*r.cost(0, 1) {
		stride = 1
	}
	for stride > 0 {
		moved, err := r.challenge(ctx, r.sides(r.best, stride), false)
		if err == nil && !moved {
			moved, err = r.challenge(ctx, r.corners(r.best, stride), false)
		}
		if err != nil {
			return err
		}
		if !moved {
			stride--
		}
	}
	return nil
}

// enter returns new entries for the points that this round has not tried.
func (r *round) enter(points []point) (entries []*entry) {
	for _, p := range points {
		key := fmt.Sprint(p)
		if r.tried[key] != nil {
			continue
		}
		if r.entries[key] == nil {
			r.order = append(r.order, key)
		}
		e := &entry{estimator: r.at(p), point: p}
		r.tried[key], r.entries[key], entries = e, e, append(entries, e)
	}
	return entries
}

// take advances entries to a number of splits, and books the work.
func (r *round) take(ctx context.Context, entries []*entry, splits int) error {
	if len(entries) == 0 || len(entries[0].predictions) >= splits {
		return nil
	}
	from := len(entries[0].predictions)
	before, work := r.spent, float64(len(entries))*r.cost(from, splits)
	r.spent += work
	inner := job.WithProgress(ctx, func(_ string, done float64) { r.progress(min(1, (before+done*work)/budget)) })
	return r.advance(ctx, entries, splits, job.Steps(inner, "", len(entries)*(splits-from)))
}

// challenge tries points on one fold, as many as the round can afford. The few
// that do best, if no worse than the best point so far, get the round's other
// folds. It reports whether one of them has become the best point.
func (r *round) challenge(ctx context.Context, points []point, force bool) (bool, error) {
	points = slices.DeleteFunc(points, func(p point) bool { return r.tried[fmt.Sprint(p)] != nil })
	if affordable := int((r.left() - r.cost(1, r.folds)) / r.cost(0, 1)); !force {
		points = points[:max(0, min(len(points), affordable))]
	}
	entries := r.enter(points)
	if err := r.take(ctx, entries, 1); err != nil {
		return false, err
	}
	holder := r.tried[fmt.Sprint(r.best)]
	entries = r.ranked(entries)
	if holder.err == nil {
		if bar, err := r.figure(holder, 1); err == nil {
			entries = slices.DeleteFunc(entries, func(e *entry) bool { return r.compare(e.figure.Value, bar.Value) > 0 })
		}
	}
	if r.folds > 1 {
		entries = entries[:min(len(entries), maxChallengers, max(1, int(r.left()/r.cost(1, r.folds))))]
	}
	if err := r.take(ctx, entries, r.folds); err != nil {
		return false, err
	}
	entries = r.ranked(entries)
	if len(entries) == 0 || (holder.err == nil && !r.beats(entries[0], holder)) {
		return false, nil
	}
	r.best = entries[0].point
	return true, nil
}

// beats reports whether a scores better than b by more than a single row could
// make it. Chasing single rows leads far out along ridges, where fits are slow.
func (r *round) beats(a, b *entry) bool {
	x, y := a.figure.Value, b.figure.Value
	return r.compare(x, y) < 0 && math.Abs(x-y) > 1.5*math.Abs(y)/float64(len(r.layout(r.folds).rows))
}

// finish scores the best point on all the splits, or the next best if it fails there.
func (r *round) finish(ctx context.Context) error {
	var others []*entry
	for _, key := range r.order {
		if e := r.tried[key]; e != nil {
			others = append(others, e)
		}
	}
	for _, e := range append([]*entry{r.tried[fmt.Sprint(r.best)]}, r.ranked(others)...) {
		if e.err != nil {
			continue
		}
		if err := r.take(ctx, []*entry{e}, len(r.splits)); err != nil || e.err == nil {
			return err
		}
	}
	return nil
}
