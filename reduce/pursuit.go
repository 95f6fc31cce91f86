package reduce

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// A pursuit orders an expansion's rows by orthogonal matching pursuit in the
// kernel's space. With r the part of f that the rows so far do not span, and
// p(x) the squared distance of φ(x) from their span, adding x takes r(x)²/p(x)
// off ‖r‖². Each step adds the row for which that gain, over all outputs, is largest.
type pursuit struct {
	full      *model.Expansion
	blocks    []*block
	chosen    []int
	exhausted bool // the chosen rows span f
}

// A round chooses a few rows from a pool of those with the largest gains, so
// that the work on all the other rows is a product of matrices.
const mostPerRound, poolPerRow, largestPool = 64, 16, 256

func newPursuit(ctx context.Context, e *model.Expansion) (*pursuit, error) {
	p := &pursuit{full: e, blocks: blocksOf(e)}
	if err := checkMemory(ctx, 8*int64(e.Rows.Len())*int64(e.Outputs())+p.bytes(1)); err != nil {
		return nil, err
	}
	unbiased := &model.Expansion{Kernel: e.Kernel, Rows: e.Rows, Coefficients: e.Coefficients, Bias: make([]float64, e.Outputs())}
	values, err := unbiased.Evaluate(job.Quiet(ctx), e.Rows)
	if err != nil {
		return nil, err
	}
	diagonal, err := gram.Diagonal(e.Kernel, e.Rows)
	if err != nil {
		return nil, err
	}
	par.For(len(p.blocks), func(k int) { p.blocks[k].start(e, values, diagonal) })
	return p, nil
}

// blocksOf keeps each output on the classes whose rows it uses now. A machine
// for a pair of classes thus stays on those two, and the coefficients stay sparse.
func blocksOf(e *model.Expansion) (blocks []*block) {
	class := make([]int, e.Rows.Len())
	if e.Rows.Target != nil && e.Outputs() > 1 {
		_, class = e.Rows.Target.Classes()
	}
	members := map[int][]int{}
	for i, c := range class {
		members[c] = append(members[c], i)
	}
	byClasses := map[string]*block{}
	for output := range e.Outputs() {
		var used []int
		row := e.Coefficients.Row(output)
		for k := range row.Values {
			used = append(used, class[row.Column(k)])
		}
		if slices.Sort(used); len(used) == 0 {
			continue
		}
		used = slices.Compact(used)
		key := fmt.Sprint(used)
		if byClasses[key] == nil {
			b := new(block)
			for _, c := range used {
				b.rows = append(b.rows, members[c]...)
			}
			slices.Sort(b.rows)
			byClasses[key], blocks = b, append(blocks, b)
		}
		byClasses[key].outputs = append(byClasses[key].outputs, output)
	}
	return blocks
}

// share estimates how many of so many terms will be among the rows of b.
func (p *pursuit) share(b *block, terms int) int { return 1 + (terms*len(b.rows)-1)/p.full.Rows.Len() }

// bytes estimates the memory for so many terms.
func (p *pursuit) bytes(terms int) (total int64) {
	for _, b := range p.blocks {
		rank := p.share(b, terms)
		total += linalg.DenseBytes(len(b.rows), rank) + 2*linalg.DenseBytes(len(b.rows), len(b.outputs)) + 3*linalg.SymmetricBytes(rank)
	}
	return total
}

func checkMemory(ctx context.Context, bytes int64) error {
	if budget := job.Memory(ctx); bytes > budget {
		return data.Invalid("reduce: this size needs %d MB, and the memory budget is %d MB; raise it with --memory, or keep fewer terms", bytes>>20, budget>>20)
	}
	return nil
}

// extend chooses rows until there are so many. The order does not depend on where it pauses.
func (p *pursuit) extend(ctx context.Context, terms int) error {
	if err := checkMemory(ctx, p.bytes(terms)); err != nil {
		return err
	}
	for _, b := range p.blocks {
		b.reserve(p.share(b, terms+mostPerRound))
	}
	for len(p.chosen) < terms && !p.exhausted {
		job.Progress(ctx, "reducing", float64(len(p.chosen))/float64(terms))
		if err := p.round(ctx); err != nil {
			return err
		}
	}
	if len(p.chosen) < terms && slices.ContainsFunc(p.blocks, (*block).isIndefinite) {
		return data.Invalid("reduce: the kernel is not positive semidefinite on the support rows, as tanh often is not; fit the model with another")
	}
	return nil
}

func (p *pursuit) round(ctx context.Context) error {
	count := min(1+len(p.chosen)/4, mostPerRound)
	pool := p.pool(min(count*poolPerRow, largestPool))
	if p.exhausted = len(pool) == 0; p.exhausted {
		return nil
	}
	trials := make([]*trial, len(p.blocks))
	if err := par.Try(len(trials), func(k int) (err error) {
		trials[k], err = p.blocks[k].try(ctx, pool)
		return err
	}); err != nil {
		return err
	}
	gains := make([]float64, len(pool))
	for range count {
		clear(gains)
		for _, t := range trials {
			t.addGains(gains)
		}
		best := slices.Index(gains, slices.Max(gains))
		if best < 0 || gains[best] == 0 {
			break
		}
		for _, t := range trials {
			t.take(best, len(p.chosen))
		}
		p.chosen = append(p.chosen, pool[best])
	}
	return par.Try(len(trials), func(k int) error { return trials[k].commit(ctx) })
}

// pool returns the rows with the largest gains, in ascending order.
func (p *pursuit) pool(size int) (rows []int) {
	gains := make([]float64, p.full.Rows.Len())
	for _, b := range p.blocks {
		for i, row := range b.rows {
			gains[row] += b.gain(i, b.misfit[i], b.distance[i])
		}
	}
	for row, gain := range gains {
		if gain > 0 && (len(rows) < size || gain > gains[rows[size-1]]) {
			place := sort.Search(len(rows), func(k int) bool { return gains[rows[k]] < gain })
			rows = slices.Insert(rows[:min(len(rows), size-1)], place, row)
		}
	}
	slices.Sort(rows)
	return rows
}

// expansion returns f on the first so many rows of the order, or on fewer if those span it. The bias
// stays, and with it the answer far from all rows, by which a detector knows a novelty.
func (p *pursuit) expansion(ctx context.Context, terms int) (*model.Expansion, error) {
	if err := p.extend(ctx, terms); err != nil {
		return nil, err
	}
	kept := slices.Sorted(slices.Values(p.chosen[:min(terms, len(p.chosen))]))
	if len(kept) == 0 { // f is its bias, but an expansion has a row
		kept = []int{0}
	}
	outputs := make([]data.Vector, p.full.Outputs())
	if err := par.Try(len(p.blocks), func(k int) error { return p.blocks[k].solve(ctx, terms, kept, outputs) }); err != nil {
		return nil, err
	}
	starts, index, values := []int{0}, []int32{}, []float64{}
	for _, output := range outputs {
		index, values = append(index, output.Index...), append(values, output.Values...)
		starts = append(starts, len(values))
	}
	coefficients, err := data.NewSparse(len(kept), starts, index, values)
	if err != nil {
		return nil, err
	}
	e := &model.Expansion{Kernel: p.full.Kernel, Rows: p.full.Rows.Subset(kept), Coefficients: coefficients, Bias: p.full.Bias, Tolerance: p.full.Tolerance}
	e.Rows.X = e.Rows.X.Compact()
	return e, e.Check()
}
