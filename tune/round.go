package tune

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
)

const (
	// A round that can afford wideTrials starts in wide strides on every dial.
	// The first round's survey gets that many even if it cannot.
	wideTrials = 12
	// ampleTrials are enough for any climb. A round that can afford more judges each on more folds.
	ampleTrials = 30
	// moveMargin is the gain, in standard errors, that a move needs. Chasing less
	// leads far out along ridges, where fits are slow.
	moveMargin = 0.5
	// carryMargin is the lead over the middle that lets a round start where the
	// last one ended. It is larger, as a subsample favours too smooth a model.
	carryMargin = 1
)

// A round is the part of an exploration at one size of training set. It climbs
// by the score on a few folds, often one. The point where that ends must then
// beat the one where it began on more folds, since a climb also finds luck.
type round struct {
	*exploration
	*contest
	// climbFolds and folds are the numbers of splits in those two stages.
	climbFolds, folds int
	// worth is that of a held-out row; see [contest.rowWorth].
	worth float64
	// limit is the most that the exploration may have spent when the round ends.
	limit float64
	tried map[point]*entry
}

// cost returns the work of taking one point from one number of splits to another.
func (r *round) cost(from, to int) float64 {
	cost := 0.0
	for _, split := range r.splits[from:to] {
		cost += math.Pow((float64(len(split.Train))+testCost*float64(len(split.Test)))/r.rows, growth)
	}
	return cost
}

// trials returns how many more points the climb can afford. Folds beyond the usual five are not the budget's concern.
func (r *round) trials() int {
	reserve := 2*r.cost(r.climbFolds, r.folds) + r.cost(r.folds, min(len(r.splits), folds.DefaultCount))
	return int((r.limit - r.spent - reserve) / r.cost(0, r.climbFolds))
}

func (r *round) run(ctx context.Context, first bool) error {
	r.tried, r.climbFolds = map[point]*entry{}, r.folds
	for r.climbFolds > r.foldsHolding(minTestRows/r.worth) && r.trials() < ampleTrials {
		r.climbFolds--
	}
	if _, err := r.try(ctx, r.best, r.middle()); err != nil {
		return err
	}
	if !r.beats(r.tried[r.best], r.tried[r.middle()], carryMargin) && r.tried[r.middle()].err == nil {
		r.best = r.middle()
	}
	start, survey := r.best, r.survey()
	if first || r.trials() > 2*len(survey) {
		if _, err := r.try(ctx, survey[:min(len(survey), max(r.trials(), wideTrials))]...); err != nil {
			return err
		}
	}
	// Few trials are best spent on short steps, but a dear dial's are too short to tell from luck.
	strides := []stride{wide, {cheap: 1, dear: 1}}
	if r.trials() < wideTrials {
		strides[0].cheap = 1
	}
	for _, s := range strides {
		if err := r.climb(ctx, r.moves(s)); err != nil {
			return err
		}
	}
	return r.confirm(ctx, start)
}

// climb makes the first move that pays, again and again, until none does.
func (r *round) climb(ctx context.Context, moves []point) error {
	for k := 0; k < len(moves) && r.trials() > 0; k++ {
		move := moves[k]
		paid, err := r.try(ctx, r.moved(r.best, move))
		if err != nil {
			return err
		}
		if paid {
			moves, k = slices.Insert(slices.Delete(moves, k, k+1), 0, move), -1
		}
	}
	return nil
}

// try scores the points that are new to the round, and reports whether one has become the best.
func (r *round) try(ctx context.Context, points ...point) (paid bool, _ error) {
	var entries []*entry
	for _, p := range points {
		if r.tried[p] != nil {
			continue
		}
		if r.latest[p] == nil {
			r.order = append(r.order, p)
		}
		e := &entry{estimator: r.at(p)}
		r.tried[p], r.latest[p], entries = e, e, append(entries, e)
	}
	if err := r.take(ctx, r.climbFolds, entries...); err != nil {
		return false, err
	}
	for _, e := range entries {
		r.spent += (slowness(e, r.tried[r.best]) - 1) * r.cost(0, r.climbFolds)
	}
	for _, p := range points {
		if r.beats(r.tried[p], r.tried[r.best], moveMargin) {
			r.best, paid = p, true
		}
	}
	return paid, nil
}

// take advances entries to a number of splits, and books the work.
func (r *round) take(ctx context.Context, splits int, entries ...*entry) error {
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.err != nil || len(e.predictions) >= splits })
	if len(entries) == 0 {
		return nil
	}
	from := len(entries[0].predictions)
	before, work := r.spent, float64(len(entries))*r.cost(from, splits)
	r.spent += work
	part := job.WithProgress(ctx, func(stage string, done float64) { job.Progress(ctx, stage, min(1, (before+done*work)/budget)) })
	return r.advance(ctx, entries, splits, job.Steps(part, searching, len(entries)*(splits-from)))
}

// beats reports whether a scores better than b by so many standard errors. The
// error is a rough one: that of a count of mistakes for a score that is 1 at
// best, and that of a spread for a loss. A single row never decides, and
// a slower fit must gain more.
func (r *round) beats(a, b *entry, margin float64) bool {
	if a.err != nil || b.err != nil {
		return a.err == nil
	}
	x, y, rows := a.figure.Value, b.figure.Value, r.worth*float64(len(r.layout(len(b.predictions)).rows))
	margin *= slowness(a, b)
	needed := margin * y / math.Sqrt(2*rows)
	if r.metric.Needs == metrics.Densities {
		needed = margin / rows // a difference of log likelihoods, which have no scale
	} else if r.metric.HigherIsBetter {
		needed = max(margin*math.Sqrt(max(0, 1-y)/(2*rows)), 1.5*r.worth/rows)
	}
	return r.compare(x, y) < 0 && math.Abs(x-y) > needed
}

// slowness returns about how many times as long a takes to fit as b, from 1 up
// to a bound. An SVM's time grows roughly as the root of its solver's steps.
func slowness(a, b *entry) float64 {
	const bound = 4
	if a.steps == 0 || b.steps == 0 {
		return 1
	}
	perFit := func(e *entry) float64 { return float64(e.steps) / float64(len(e.predictions)) }
	return min(max(math.Sqrt(perFit(a)/perFit(b)), 1), bound)
}

// confirm goes back to start unless the best point beats it on all the round's folds.
func (r *round) confirm(ctx context.Context, start point) error {
	if r.best == start {
		return nil
	}
	if err := r.take(ctx, r.folds, r.tried[start], r.tried[r.best]); err != nil {
		return err
	}
	if !r.beats(r.tried[r.best], r.tried[start], moveMargin) {
		r.best = start
	}
	return nil
}

// finish scores the best point on all the splits, or the next best if it fails there.
func (r *round) finish(ctx context.Context) error {
	var others []*entry
	for _, p := range r.order {
		if e := r.tried[p]; e != nil {
			others = append(others, e)
		}
	}
	for _, e := range slices.Insert(r.ranked(others), 0, r.tried[r.best]) {
		if err := r.take(ctx, len(r.splits), e); err != nil || e.err == nil {
			return err
		}
	}
	// A metric such as the ROC area can be undefined on a few folds, and yet defined on all.
	e := r.tried[r.best]
	if errors.Is(e.err, metrics.ErrUndefined) {
		*e = entry{estimator: e.estimator}
	}
	return r.take(ctx, len(r.splits), e)
}
