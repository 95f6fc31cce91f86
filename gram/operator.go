package gram

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Float is a precision that a matrix can be computed in.
type Float = simd.Float

// An Operator is a kernel matrix in one precision. It is safe for concurrent use.
type Operator[T Float] struct {
	rows    store[T]
	mapping mapping[T]
	noise   noise
	// linear is set for the linear kernel, whose products need no encoded rows. Then rows holds only a sample.
	linear  *data.Set
	keeping keeping
	cache   *cache[T]
	remote  *remote
}

// operators returns one operator per kernel, all nil when there is no encoding.
func operators[T Float](ctx context.Context, e *encoded[T], kernels []kernel.Kernel, options Options) []*Operator[T] {
	all := make([]*Operator[T], len(kernels))
	if e == nil {
		return all
	}
	shared := Operator[T]{rows: e.store}
	if options.Fits > 0 {
		if shared.keeping = keepingOf(ctx, e, options); shared.keeping.cached {
			shared.cache = newCache(ctx, e.store, shared.keeping)
		}
	}
	for i, k := range kernels {
		all[i] = new(shared)
		all[i].mapping, all[i].noise = mappingOf[T](k), e.noise(k)
	}
	return all
}

// Noise estimates the rounding error in an entry of K·β, given the Euclidean
// norm of β and the magnitude of its largest element.
func (o *Operator[T]) Noise(norm, largest float64) float64 { return o.noise.inSum(norm, largest) }

// mapCost is the time to map and sum an entry, in the units of store.Cost.
const mapCost = 12

// Cost is roughly the time of one entry, as the number of dense float32 columns that would take as long.
func (o *Operator[T]) Cost() float64 { return (o.rows.Cost() + mapCost) * float64(simd.Size[T]()/4) }

// Tile sets out[c·stride + r] to the entry for rows[r] and columns[c]. It
// writes whole lines, so stride must be at least len(rows) rounded up to 64.
func (o *Operator[T]) Tile(ctx context.Context, out []T, stride int, rows, columns []int32) error {
	return o.eachPanel(ctx, rows, columns, func(s *scratch[T], right filler[T], first int) {
		for from := 0; from < len(columns) && ctx.Err() == nil; from += blockLines {
			scatter(out[from*stride+first:], o.values(s, right, from, len(columns)-from), stride)
		}
	})
}

// Square is Tile for rows against themselves, at half the cost. The
// entries among the first known rows, a multiple of 64, are in out already.
// What it leaves in the rest of a line is arbitrary.
func (o *Operator[T]) Square(ctx context.Context, out []T, stride int, rows []int32, known int) error {
	if entries := len(rows) * (len(rows) - known); o.offloads(entries/2, entries*simd.Size[T]()) {
		return o.squareRemotely(ctx, out, stride, rows, known)
	}
	if o.cache.looksUp(rows) {
		return o.cache.square(ctx, o.mapping, out, stride, rows, known)
	}
	lanes := simd.Lanes[T]()
	return o.eachPanel(ctx, rows, rows[known:], func(s *scratch[T], right filler[T], first int) {
		for from := max(first, known); from < len(rows) && ctx.Err() == nil; from += lanes {
			block := o.values(s, right, from-known, min(lanes, len(rows)-from))
			scatter(out[from*stride+first:], block, stride)
			if from != first {
				scatter(out[first*stride+from:], s.transpose(block), stride)
			}
		}
	})
}

// values returns a block of the kernel between the panel and count right rows.
func (o *Operator[T]) values(s *scratch[T], right filler[T], from, count int) []T {
	block := s.next(right, from, from+count)
	o.mapping.apply(block, s.spare)
	return block
}

// scatter checks the bounds that the assembly does not.
func scatter[T Float](out, block []T, stride int) {
	lanes := simd.Lanes[T]()
	simd.For[T]().Scatter(out[:(len(block)/lanes-1)*stride+lanes], block, stride)
}

// AddProduct adds K[rows, columns]·weights to out, which has a value for each of rows.
func (o *Operator[T]) AddProduct(ctx context.Context, out []float64, rows, columns []int32, weights []float64) error {
	if o.linear != nil {
		addLinearProduct(out, o.linear.X, rows, columns, weights)
		return ctx.Err()
	}
	if o.offloads(len(rows)*len(columns), 12*len(rows)) {
		return o.remote.addProduct(ctx, out, rows, columns, weights)
	}
	if o.cache.streams(rows) {
		return o.cache.addProduct(ctx, o.mapping, out, rows, columns, weights)
	}
	// A slab of right rows stays in the second-level cache while all panels pass.
	slab := simd.RoundUp(max(4*blockLines, int(1<<17/o.Cost())), blockLines)
	shared := borrow[T]()
	defer shared.release()
	for start := 0; start < len(columns); start += slab {
		part := columns[start:min(len(columns), start+slab)]
		shared.weights = narrow(shared.weights, weights[start:start+len(part)])
		err := o.eachPanel(ctx, rows, part, func(s *scratch[T], right filler[T], first int) {
			sums := s.zeroSums(simd.Lanes[T]())
			for from := 0; from < len(part) && ctx.Err() == nil; from += blockLines {
				o.mapping.addSum(sums, s.next(right, from, len(part)), s.spare, shared.weights[from:min(len(part), from+blockLines)])
			}
			simd.AddScaled(out[first:], sums[:min(len(sums), len(out)-first)], 1)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// taskCost is the work, in the units of Cost, that makes a task worth sharing: about 5 µs.
const taskCost = 6e5

// eachPanel loads each group of rows into a panel, and calls visit with the
// gathered columns and the position of the group's first row.
func (o *Operator[T]) eachPanel(ctx context.Context, rows, columns []int32, visit func(s *scratch[T], right filler[T], first int)) error {
	shared := borrow[T]()
	defer shared.release()
	left, right := o.rows, filler[T](nil)
	if o.linear == nil {
		right = rightSide(left, &shared.rows, columns)
	} else {
		shared.rows = left.Encode(shared.rows, subset(o.linear, columns))
		left, right, rows = left.Encode(nil, subset(o.linear, rows)), shared.rows, data.Positions[int32](0, len(rows))
	}
	lanes := simd.Lanes[T]()
	grain := lanes * (1 + int(taskCost/(o.Cost()*float64(lanes*(len(columns)+8)))))
	par.Ranges(len(rows), grain, func(from, to int) {
		s := borrow[T]()
		defer s.release()
		for first := from; first < to && ctx.Err() == nil; first += lanes {
			left.Load(&s.panel, rows[first:min(to, first+lanes)])
			visit(s, right, first)
		}
	})
	return ctx.Err()
}
