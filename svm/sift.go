package svm

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/shard"
	"github.com/kernfit/kernfit/task"
)

func init() { shard.Register[sifting]() }

// sifting is the pass of a [cascade]. Among a share of the rows, it finds
// those that violate the model's KKT conditions, or come nearest to it.
type sifting struct {
	Task  model.Task
	Share float64
	// Model is nil in the first layer, which takes all of its share.
	Model model.Model
	// Held lists, in order, the rows that the cascade has already.
	Held []int
	// Reach is how many rows to add for each violator, since the next model's margin will differ a little.
	Reach float64
}

// firstReach saves about a pass over all rows, for a layer a fifth larger.
const firstReach = 0.25

// A finding is what a part of the rows gives.
type finding struct {
	Rows      task.Rows
	Violators int
	// Hidden has, by class, the weight of the rows in the share that are neither held nor found.
	Hidden map[string]float64
	// Examples has, in the first layer, the part's first row of each class.
	Examples *task.Rows
}

// sifted is the findings of all parts.
type sifted struct {
	share          float64
	rows, examples []*data.Set
	violators      int
	hidden         map[string]float64
}

func (c *cascade) sift(ctx context.Context, pass sifting) (sifted, error) {
	all, examples, present := sifted{share: pass.Share, hidden: map[string]float64{}}, map[string]*data.Set{}, map[string]bool{}
	err := shard.Each(ctx, "checking the margin", c.shards, pass, func(f finding) error {
		d := f.Rows.Unpack()
		if all.violators += f.Violators; d.Len() > 0 {
			all.rows = append(all.rows, d)
		}
		for class, weight := range f.Hidden {
			all.hidden[class] += weight
		}
		if f.Examples == nil {
			return nil
		}
		for i := range d.Len() {
			present[classOf(pass.Task, d, i)] = true
		}
		for i, d := 0, f.Examples.Unpack(); i < d.Len() && len(examples) <= multiclass.MaxClasses; i++ {
			if class := classOf(pass.Task, d, i); examples[class] == nil {
				examples[class] = d.Slice(i, i+1)
			}
		}
		return nil
	})
	for _, class := range slices.Sorted(maps.Keys(examples)) {
		if all.examples = append(all.examples, examples[class]); !present[class] {
			all.rows = append(all.rows, examples[class])
		}
	}
	return all, err
}

// classOf is "" for every row where there are no classes.
func classOf(goal model.Task, d *data.Set, i int) string {
	if goal != model.Classification {
		return ""
	}
	return d.Target.Label(i)
}

// inShare picks evenly among IDs, and a larger share keeps those of a smaller. It is the finaliser of SplitMix64.
func inShare(id int, share float64) bool {
	x := uint64(id)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return float64((x^x>>31)>>11)/(1<<53) < share
}

func (p sifting) Over(ctx context.Context, part *data.Set) (f finding, err error) {
	if part, err = part.ForTraining(p.Task.Supervised()); err != nil {
		return f, err
	}
	var open []int
	for i := range part.Len() {
		if _, held := slices.BinarySearch(p.Held, part.ID(i)); !held && inShare(part.ID(i), p.Share) {
			open = append(open, i)
		}
	}
	d := part.Subset(open)
	if p.Model == nil {
		return finding{Rows: task.Pack(d), Examples: new(task.Pack(examplesOf(p.Task, part)))}, part.CheckFinite()
	}
	slack, err := slacks(ctx, p.Model, d)
	if err != nil {
		return f, err
	}
	order := data.Positions[int](0, d.Len())
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(slack[a], slack[b]), a-b) })
	below := func(limit float64) int {
		count, _ := slices.BinarySearchFunc(order, limit, func(i int, limit float64) int { return cmp.Compare(slack[i], limit) })
		return count
	}
	// A few more come in any case, or else the last layers would each gain a handful of rows.
	const fewShare = 0.01
	inside := float64(below(0))
	taken := int(min(float64(d.Len()), inside+math.Ceil(p.Reach*(inside+fewShare*float64(d.Len())))))
	f = finding{Violators: below(-machinesOf(p.Model).Expansion.Tolerance), Hidden: map[string]float64{}}
	for _, i := range order[taken:] {
		f.Hidden[classOf(p.Task, d, i)] += d.Weight(i)
	}
	f.Rows = task.Pack(d.Subset(slices.Sorted(slices.Values(order[:taken]))))
	return f, nil
}

func examplesOf(goal model.Task, d *data.Set) *data.Set {
	var rows []int
	seen := map[string]bool{}
	for i := 0; i < d.Len() && len(rows) <= multiclass.MaxClasses; i++ {
		if class := classOf(goal, d, i); !seen[class] {
			seen[class], rows = true, append(rows, i)
		}
	}
	return d.Subset(rows)
}

// slacks returns how far each row is from mattering to m. It is negative for one whose coefficient should not be 0.
func slacks(ctx context.Context, m model.Model, d *data.Set) ([]float64, error) {
	if d.Len() == 0 {
		return nil, nil
	}
	if c, ok := m.(*Classifier); ok {
		return c.slacks(ctx, d)
	}
	p, err := m.Predict(ctx, d)
	if err != nil {
		return nil, err
	}
	r, regresses := m.(*Regressor)
	if !regresses {
		floats.AddConst(-leewayOf(m.Estimator()), p.Score)
		return p.Score, nil
	}
	for i, y := range d.Target.Values {
		p.Value[i] = r.Epsilon() - math.Abs(y-p.Value[i])
	}
	return p.Value, nil
}

// slacks returns each row's least y·f − 1 over the pairs that have its class.
func (c *Classifier) slacks(ctx context.Context, d *data.Set) ([]float64, error) {
	names, class := d.Target.Classes()
	position := make([]int, len(names))
	for k, name := range names {
		position[k] = slices.Index(c.Classes, name)
	}
	slack, pairs := slices.Repeat([]float64{math.Inf(1)}, d.Len()), multiclass.Pairs(len(c.Classes))
	return slack, c.Expansion.Each(ctx, d, func(b gram.Batch) {
		for k, pair := range pairs {
			for r, f := range b.Output(k) {
				switch i := b.Rows[r]; position[class[i]] {
				case pair[0]:
					slack[i] = min(slack[i], -f-1)
				case pair[1]:
					slack[i] = min(slack[i], f-1)
				}
			}
		}
	})
}
