package gram

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Contract returns Σ wᵢⱼ·∂k(xᵢ, xⱼ)/∂θ, over all i and j among the rows of d,
// for each of the [kernel.Parameters] θ of a resolved kernel. The derivatives
// are by θ itself, not by its logarithm. They are never stored.
func Contract(ctx context.Context, k kernel.Kernel, d *data.Set, w *linalg.Symmetric) ([]float64, error) {
	g, err := newGradient(k, d, d)
	if err != nil {
		return nil, err
	}
	return g.total(ctx, w.Panels(), func(t *tape, task int) {
		p := w.Panels() - 1 - task // the longest first
		diagonal := p * linalg.Lanes
		t.Load(diagonal, min(d.Len(), diagonal+linalg.Lanes))
		t.add(ctx, w.Panel(p), 0, diagonal, 2)
		t.add(ctx, w.Panel(p)[diagonal*linalg.Lanes:], diagonal, min(d.Len(), diagonal+linalg.Lanes), 1)
	})
}

// ContractCross is [Contract] for the matrix that [Basis.Cross] writes: w has
// a row for each of rows, and a column for each of basis.
func ContractCross(ctx context.Context, k kernel.Kernel, rows, basis *data.Set, w *linalg.Dense) ([]float64, error) {
	g, err := newGradient(k, new(*rows), basis) // never the same rows, to a white kernel
	if err != nil {
		return nil, err
	}
	return g.total(ctx, w.Panels(), func(t *tape, p int) {
		t.Load(p*linalg.Lanes, min(rows.Len(), (p+1)*linalg.Lanes))
		t.add(ctx, w.Panel(p), 0, basis.Len(), 1)
	})
}

// ContractDiagonal returns Σ wᵢ·∂k(xᵢ, xᵢ)/∂θ, as [Contract] does.
func ContractDiagonal(ctx context.Context, k kernel.Kernel, d *data.Set, w []float64) ([]float64, error) {
	g, err := newGradient(k, d, d)
	if err != nil {
		return nil, err
	}
	const lanes, taskRows = linalg.Lanes, 32 * linalg.Lanes
	return g.total(ctx, (d.Len()+taskRows-1)/taskRows, func(t *tape, task int) {
		tile := make([]float64, lanes*lanes)
		for from := task * taskRows; from < min(d.Len(), (task+1)*taskRows); from += lanes {
			to := min(d.Len(), from+lanes)
			for l := range lanes {
				if tile[l*lanes+l] = 0; from+l < to {
					tile[l*lanes+l] = w[from+l]
				}
			}
			t.Load(from, to)
			t.add(ctx, tile, from, to, 1)
		}
	})
}

// A gradient is a plan with the rows of both sides of a matrix. Left rows go in lanes, and right rows in lines.
type gradient struct {
	*plan
	left, right side
}

// A side holds rows, the columns of each node with a warp, and the rows as each node sees them that goes by pairs.
type side struct {
	*composite[float64]
	rows    *data.Set
	columns map[*node][]column
	seen    map[*node]*data.Set
}

// A column is one of a warp's map and a tangent of it, both padded to whole lines.
type column struct {
	parameter       int
	values, tangent []float64
}

func newSide(d *data.Set) side {
	return side{rows: d, columns: map[*node][]column{}, seen: map[*node]*data.Set{}}
}

func newGradient(k kernel.Kernel, left, right *data.Set) (*gradient, error) {
	if _, err := embed(k, right); err != nil {
		return nil, err
	}
	p, err := newPlan(k, right)
	if err != nil {
		return nil, err
	}
	g := &gradient{plan: p, left: newSide(left), right: newSide(right)}
	g.right.composite, _ = newComposite(p, right, encodeDouble)
	if err := g.right.prepare(p.root); err != nil || left == right {
		g.left = g.right
		return g, err
	}
	if _, err := embed(k, left); err != nil {
		return nil, err
	}
	if g.left.composite = reuse[composite[float64]](g.right.Encode(nil, left)); !fitsAll[float64](g.left.composite, left.Len()) {
		g.right.composite, _ = newComposite(p, right, encodeSourcePairs[float64])
		g.left.composite = reuse[composite[float64]](g.right.Encode(nil, left))
	}
	return g, g.left.prepare(p.root)
}

// prepare computes what the backward pass needs of the rows, for n and its parts.
func (s *side) prepare(n *node) (err error) {
	for _, part := range n.parts {
		if err := s.prepare(part); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(n.own, func(p kernel.Parameter) bool { return p.Effects == nil }) {
		s.seen[n], err = applyMaps(n.maps, s.rows)
	}
	if err != nil || n.warp == nil || n.count == 0 {
		return err
	}
	return s.addColumns(n)
}

// maxSparseTangents bounds the cells of sparse rows that are written out, at 24 bytes each.
const maxSparseTangents = 1 << 26

func (s *side) addColumns(n *node) error {
	before, err := applyMaps(n.warp.before, s.rows)
	if err != nil {
		return err
	}
	after, err := applyMaps(n.maps[len(n.warp.before):], before)
	if err != nil {
		return err
	}
	if after.X.IsSparse() && after.Len()*after.X.Width() > maxSparseTangents {
		return data.Invalid("learning a kernel column by column on %d sparse columns would take too much memory; use one length for all, as rbf has", before.X.Width())
	}
	tangents, err := n.warp.tangents(before)
	for _, t := range tangents {
		padded := simd.RoundUp(after.Len(), linalg.Lanes) + linalg.Lanes
		c := column{n.warp.first + t.Parameter, make([]float64, padded), make([]float64, padded)}
		for i := range copy(c.tangent, t.Values) {
			c.values[i] = after.X.Row(i).At(t.Column)
		}
		s.columns[n] = append(s.columns[n], c)
	}
	return err
}

// total runs tasks that add to a tape, and sums their results in order.
func (g *gradient) total(ctx context.Context, tasks int, run func(t *tape, task int)) ([]float64, error) {
	sums, parts := make([]float64, g.parameters), make([][]float64, tasks)
	if g.parameters == 0 {
		return sums, ctx.Err()
	}
	par.For(tasks, func(task int) {
		t := g.newTape()
		defer t.release()
		run(t, task)
		parts[task] = t.sums
	})
	for _, part := range parts {
		simd.AddScaled(sums, part, 1)
	}
	if ctx.Err() == nil && slices.ContainsFunc(sums, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		return nil, data.Invalid("the kernel's gradient is not finite; its values may be too large")
	}
	return sums, ctx.Err()
}

// eachEntry visits the gradient of single entries: for each left row, those of a range of right rows.
func (g *gradient) eachEntry(rows int, right func(i int) (from, to int), visit func(i, j int, slopes []float64)) {
	par.Ranges(rows, 64, func(first, last int) {
		t, line := g.newTape(), make([]float64, linalg.Lanes)
		defer t.release()
		line[0] = 1
		for i := first; i < last; i++ {
			t.Load(i, i+1)
			for j, to := right(i); j < to; j++ {
				clear(t.sums)
				t.addStrip(line, j, 1)
				visit(i, j, t.sums)
			}
		}
	})
}
