package svm

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A chain is the candidates of a sweep that share a kernel, on one split.
// Each starts from the solution of the one before.
type chain struct {
	split      int
	training   *training
	positions  []int32       // of the training rows in the sweep's data
	kernel     kernel.Kernel // resolved
	candidates []int
	err        error // why there is no training or no kernel
}

// sweep shares encoded rows and stored distances among all chains whose kernels are related.
func sweep(ctx context.Context, s model.Sweep) error {
	lowRank := func(e model.Estimator) bool {
		_, low := formulationOf(e).options().solver.(LowRank)
		return low
	}
	if len(s.Candidates) == 0 || slices.ContainsFunc(s.Candidates, lowRank) || s.Data.X.IsHollow() || s.Data.CheckFinite() != nil {
		return s.RunSeparately(ctx)
	}
	groups := byKernel(s.Candidates)
	var classes []string
	var class []int
	if s.Candidates[0].Task() == model.Classification && s.Data.Target != nil {
		classes, class = s.Data.Target.Classes()
	}
	chains := make([][]*chain, len(s.Splits))
	par.For(len(s.Splits), func(split int) { chains[split] = newChains(s, split, groups, classes) })
	var families [][]*chain
	for g := range slices.Backward(groups) { // later widths are mostly narrower, and slower
		for split := range chains {
			c := chains[split][g]
			if c.err != nil {
				c.fail(s, c.err)
				continue
			}
			families = join(families, c, func(a, b *chain) bool { return gram.Related(a.kernel, b.kernel) })
		}
	}
	par.For(len(families), func(f int) { runFamily(ctx, s, families[f], class, len(classes)) })
	return ctx.Err()
}

// join adds item to the group whose first member it matches, or to a new one.
func join[T any](groups [][]T, item T, match func(a, b T) bool) [][]T {
	for g, group := range groups {
		if match(group[0], item) {
			groups[g] = append(group, item)
			return groups
		}
	}
	return append(groups, []T{item})
}

func formulationOf(e model.Estimator) formulation {
	f, _ := e.(formulation) // a Sweeper's candidates have its own type
	return f
}

// akin reports whether two estimators are of one type and have the same kernel as written, and so as resolved.
func akin(f formulation, other model.Estimator) bool {
	if reflect.TypeOf(f) != reflect.TypeOf(other) {
		return false
	}
	a, b := f.options(), formulationOf(other).options()
	return reflect.DeepEqual(a.kernel, b.kernel) && (a.effort == 0) == (b.effort == 0)
}

// byKernel groups the candidates by their kernel as written, each group by rising effort.
func byKernel(candidates []model.Estimator) (groups [][]int) {
	of := func(c int) options { return formulationOf(candidates[c]).options() }
	for c := range candidates {
		groups = join(groups, c, func(a, b int) bool { return akin(formulationOf(candidates[a]), candidates[b]) })
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b int) int { return cmp.Compare(of(a).effort, of(b).effort) })
	}
	return groups
}

// newChains resolves each kernel on the split's training rows alone.
func newChains(s model.Sweep, split int, groups [][]int, classes []string) []*chain {
	rows := s.Splits[split].Train
	var positions []int32
	for _, i := range rows {
		if s.Data.Weight(i) > 0 {
			positions = append(positions, int32(i))
		}
	}
	t, err := newTraining(s.Candidates[0].Task(), s.Data.Subset(rows), false)
	chains := make([]*chain, len(groups))
	if err == nil {
		t.absent = classes
	}
	for g, candidates := range groups {
		c := &chain{split: split, training: t, positions: positions, candidates: candidates, err: err}
		if err == nil {
			c.kernel, c.err = formulationOf(s.Candidates[candidates[0]]).options().resolve(t)
		}
		chains[g] = c
	}
	return chains
}

func (c *chain) fail(s model.Sweep, err error) {
	for _, candidate := range c.candidates {
		s.Report(model.Trial{Candidate: candidate, Split: c.split, Err: err})
	}
}

// runFamily builds one matrix per chain over the rows that any of them trains on.
func runFamily(ctx context.Context, s model.Sweep, family []*chain, class []int, classes int) {
	wanted := func(c *chain) bool { return s.Wants(c.candidates[0], c.split) }
	if ctx.Err() != nil || !slices.ContainsFunc(family, wanted) {
		return
	}
	var rows []int
	var kernels []kernel.Kernel
	var options gram.Options
	place := make([]int32, s.Data.Len()) // one more than each row's position in the matrices
	for _, c := range family {
		if kernels = append(kernels, c.kernel); wanted(c) {
			options.Fits += len(c.candidates) * machinesPerRow(classes)
		}
		for _, i := range c.positions {
			if place[i] == 0 {
				rows = append(rows, int(i))
				if place[i] = int32(len(rows)); class != nil {
					options.Groups = append(options.Groups, class[i])
				}
			}
		}
	}
	matrices, err := gram.NewFamily(ctx, kernels, s.Data.Subset(rows), options)
	par.For(len(family), func(at int) {
		c := family[at]
		if !wanted(c) {
			return
		}
		if err != nil {
			c.fail(s, err)
			return
		}
		inMatrix := make([]int32, len(c.positions))
		for k, i := range c.positions {
			inMatrix[k] = place[i] - 1
		}
		c.run(ctx, s, matrices[at], inMatrix)
	})
}

func (c *chain) run(ctx context.Context, s model.Sweep, matrix *gram.Matrix, inMatrix []int32) {
	test := s.Data.Subset(s.Splits[c.split].Test)
	previous := make([]*qp.Solution, max(1, len(c.training.pairs)))
	try := func(candidate int, last bool) (model.Model, error) {
		r, err := newRun(formulationOf(s.Candidates[candidate]), c.training, c.kernel)
		if err != nil {
			return nil, err
		}
		r.matrix, r.inMatrix = matrix, inMatrix
		r.start = func(k int, p *qp.Problem) {
			if sol := previous[k]; sol != nil {
				p.Start, p.StartProduct = sol.Variables, sol.Product
			}
		}
		if !last {
			r.keep = func(k int, sol *qp.Solution) { previous[k] = sol }
		}
		results, err := r.solve(ctx)
		if err != nil {
			clear(previous) // which machines were solved before one failed depends on the threads
			return nil, err
		}
		return r.finish(ctx, results)
	}
	for at, candidate := range c.candidates {
		m, err := try(candidate, at == len(c.candidates)-1)
		trial := model.Trial{Candidate: candidate, Split: c.split, Err: err}
		if err == nil {
			trial.Finish(ctx, m, test, s.Extras...)
		}
		if ctx.Err() != nil {
			return
		}
		s.Report(trial)
	}
}
