package svm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
)

// A cascade fits an SVM to rows in shards (after Graf, Cosatto, Bottou, Durdanovic and Vapnik, 2004).
// Only support vectors matter to the optimum, so each layer solves on the last one's, and on
// the rows that the shards find to violate its KKT conditions. The first layers look at a share of
// the rows that grows fourfold. The last ones look at all, drop none, and repeat until no shard
// has a violator. The solution is then that of all the rows.
type cascade struct {
	statement
	shards *shard.Set
	// rows are those that model was fitted to.
	rows  *data.Set
	model model.Model
}

const (
	// firstLayer is the most rows that the first layer looks at.
	firstLayer = 1 << 14
	growth     = 4
)

// divides reports whether a cascade would have more than one layer. A low-rank solver has no support vectors to pass on.
func divides(f formulation, s *shard.Set) bool {
	_, low := f.options().solver.(LowRank)
	return !low && s.Len() > firstLayer
}

func trainShards(ctx context.Context, f formulation, s *shard.Set) (model.Model, error) {
	c := &cascade{shards: s}
	share := 1.0
	for share*float64(s.Len()) > firstLayer {
		share /= growth
	}
	found, err := c.sift(ctx, sifting{Task: f.Task(), Share: share})
	if err != nil {
		return nil, err
	}
	if err := c.settle(ctx, f, found.examples); err != nil {
		return nil, err
	}
	for {
		if err := c.solve(ctx, found); err != nil {
			return nil, err
		}
		whole := share == 1
		if !whole {
			c.keepSupport()
			share *= growth
		}
		if found, err = c.widen(ctx, share); err != nil {
			return nil, err
		}
		if whole && found.violators == 0 {
			machinesOf(c.model).Rows = s.Len()
			return c.model, nil
		}
	}
}

// settle fills in the defaults, which every layer must share. Examples has a row of each class.
func (c *cascade) settle(ctx context.Context, f formulation, examples []*data.Set) error {
	d, err := c.shards.Typical(ctx, f.Task() == model.Regression)
	if err != nil {
		return err
	}
	if f.Task() == model.Classification {
		sampled, _ := d.Target.Classes()
		rare := slices.DeleteFunc(slices.Clone(examples), func(row *data.Set) bool { return slices.Contains(sampled, row.Target.Label(0)) })
		d = data.Concat(append(rare, d)...)
	}
	t, err := newTraining(f.Task(), d, false)
	if err != nil {
		return err
	}
	if c.statement, err = state(f, t); err != nil {
		return err
	}
	if _, byShares := f.(NuSVC); byShares { // ν's default and limit come from the classes' weights, which the last layers have exactly
		return nil
	}
	r, err := c.plan(t)
	if err == nil {
		c.Settings = r.settings
	}
	return err
}

// keepSupport drops the other rows. Those that still matter come back as violators.
func (c *cascade) keepSupport() {
	support := slices.Sorted(slices.Values(machinesOf(c.model).Expansion.Rows.IDs))
	c.rows = c.rows.Subset(slices.DeleteFunc(data.Positions[int](0, c.rows.Len()), func(i int) bool {
		_, kept := slices.BinarySearch(support, c.rows.ID(i))
		return !kept
	}))
}

// widen finds the rows of the next layer. They must be enough to carry the sums that a ν fixes, so it looks farther until they are.
func (c *cascade) widen(ctx context.Context, share float64) (found sifted, err error) {
	pass := sifting{Task: c.Settings.Task(), Share: share, Model: c.model, Held: slices.Sorted(slices.Values(c.rows.IDs))}
	for pass.Reach = firstReach; ; pass.Reach *= growth {
		if found, err = c.sift(ctx, pass); err != nil {
			return found, err
		}
		_, r, err := c.layer(found)
		if err != nil || r.feasible() || len(found.hidden) == 0 {
			return found, err
		}
	}
}

// layer returns the problem on the rows so far and those that were found.
//
// The rest weigh in through a ghost for each class: a row with their weight, whose coefficient is
// held at 0. So ν and balanced class weights mean what they would with all the rows.
func (c *cascade) layer(found sifted) (statement, *run, error) {
	sets := slices.Clone(found.rows)
	if c.rows != nil {
		sets = slices.Insert(sets, 0, c.rows)
	}
	s := c.statement
	s.Start, s.Ghosts = nil, len(found.hidden)
	s.Partial = found.share < 1
	if c.model != nil {
		s.Start = machinesOf(c.model)
	}
	d := data.Concat(sets...)
	rows, weights := data.Positions[int](0, d.Len()), make([]float64, 0, d.Len()+s.Ghosts)
	example := map[string]int{}
	for _, i := range rows {
		weights, example[classOf(s.Settings.Task(), d, i)] = append(weights, d.Weight(i)), i
	}
	for _, class := range slices.Sorted(maps.Keys(found.hidden)) {
		rows, weights = append(rows, example[class]), append(weights, found.hidden[class])
	}
	d = d.Subset(rows)
	d.Weights = weights
	for g := range s.Ghosts {
		d.IDs[d.Len()-1-g] = -1
	}
	t, err := newTraining(s.Settings.Task(), d, false)
	if err != nil {
		return s, nil, err
	}
	r, err := s.plan(t)
	return s, r, err
}

func (c *cascade) solve(ctx context.Context, found sifted) error {
	s, r, err := c.layer(found)
	if err != nil {
		return err
	}
	c.rows = r.Slice(0, r.Len()-s.Ghosts)
	if need := 3 * 8 * int64(shard.Size(c.rows)); need > job.Memory(ctx) {
		return data.Invalid("about %d rows are support vectors, which need %s of memory; allow that much with --memory, or fit ridge or gp", c.rows.Len(), job.Size(need))
	}
	stage := fmt.Sprintf("training on %d rows", c.rows.Len())
	c.model, err = s.solve(job.WithProgress(ctx, func(_ string, done float64) { job.Progress(ctx, stage, done) }), r)
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); ok {
		stalled.Summary.Rows = c.shards.Len()
	}
	return err
}
