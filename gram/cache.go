package gram

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// A cache keeps the statistic between a row and a whole group of rows, once a
// product has needed it. It holds dot products or distances, not kernel values,
// so one cache serves all class pairs, folds, costs and widths.
//
// Nothing is evicted: a full cache computes the rest anew. An entry has the same
// bits either way, so results do not depend on which thread got there first.
type cache[T Float] struct {
	rows    store[T]
	members [][]int32 // of each group
	group   []int32   // of each row
	place   []int32   // of each row in its group
	// segments[j·groups + g] has row j against group g, padded to whole lines.
	segments []atomic.Pointer[T]

	mutex sync.Mutex
	arena []T
	room  int64 // values that may still be allocated
}

// Costs, in the units of store.Cost, measured on spam, usps and Fashion-MNIST.
const (
	// streamCost is that of reading a cached entry in order, and lookupCost out of order.
	streamCost, lookupCost = 20, 1500
	// worthCaching is the least cost of an entry, times the fits that may use
	// it, that repays the fresh memory and the rows that shrinking would skip.
	worthCaching = 900
)

// newCache returns nil where a cache would not pay, or where less than a
// quarter of the matrix would fit in half of the memory that the rows leave.
func newCache[T Float](ctx context.Context, e *encoded[T], options Options) *cache[T] {
	n, cost := e.set.Len(), e.Cost()*float64(simd.Size[T]()/4)
	room := (job.Memory(ctx) - 16*int64(e.set.X.Stored())) / int64(2*simd.Size[T]())
	if cost < 2*streamCost || cost*float64(min(max(1, options.Fits), 16)) < worthCaching || room < int64(n)*int64(n)/4 {
		return nil
	}
	c := &cache[T]{rows: e.store, members: make([][]int32, 1), group: make([]int32, n), place: make([]int32, n), room: room}
	for i := range n {
		if options.Groups != nil {
			c.group[i] = int32(options.Groups[i])
		}
		g := int(c.group[i])
		for g >= len(c.members) {
			c.members = append(c.members, nil)
		}
		c.place[i], c.members[g] = int32(len(c.members[g])), append(c.members[g], int32(i))
	}
	if len(c.members) > 1+n/simd.Lanes[T]() {
		return nil // most of each line would be padding
	}
	c.segments = make([]atomic.Pointer[T], n*len(c.members))
	return c
}

func (c *cache[T]) length(group int) int { return simd.RoundUp(len(c.members[group]), simd.Lanes[T]()) }

// segment returns row j against a group, or nil.
func (c *cache[T]) segment(j int32, group int) []T {
	return simd.From(c.segments[int(j)*len(c.members)+group].Load(), c.length(group))
}

// allocate returns memory for n values, or nil when the budget is spent.
func (c *cache[T]) allocate(n int) []T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if n > len(c.arena) {
		size := max(n, min(1<<21, len(c.group)*len(c.group)/8))
		if c.room < int64(size) {
			return nil
		}
		c.arena, c.room = simd.Make[T](size), c.room-int64(size)
	}
	taken := c.arena[:n]
	c.arena = c.arena[n:]
	return taken
}

// touched returns the groups that rows belong to, or nil if the rows are so few that computing their entries is quicker.
func (c *cache[T]) touched(rows []int32) (groups []int) {
	if c == nil {
		return nil
	}
	seen, entries := make([]bool, len(c.members)), 0
	for _, i := range rows {
		if g := c.group[i]; !seen[g] {
			seen[g], groups, entries = true, append(groups, int(g)), entries+c.length(int(g))
		}
	}
	if float64(len(rows))*c.rows.Cost() < float64(entries)*streamCost {
		return nil
	}
	return groups
}

// fetch returns each column against a group. Those that the cache has no room for are in s.
func (c *cache[T]) fetch(ctx context.Context, columns []int32, group int, s *scratch[T]) ([][]T, error) {
	s.segments = slices.Grow(s.segments[:0], len(columns))
	segments, length := s.segments[:len(columns)], c.length(group)
	var missing []int32
	for k, j := range columns {
		if segments[k] = c.segment(j, group); segments[k] == nil {
			missing = append(missing, j)
		}
	}
	if len(missing) == 0 {
		return segments, nil
	}
	fresh := c.allocate(len(missing) * length)
	kept := fresh != nil
	if !kept {
		s.spill = simd.Grow(s.spill, len(missing)*length)
		fresh = s.spill
	}
	unmapped := Operator[T]{rows: c.rows}
	if err := unmapped.Tile(ctx, fresh, length, c.members[group], missing); err != nil {
		return nil, err
	}
	for k, j := range columns {
		if segments[k] == nil {
			if segments[k], fresh = fresh[:length], fresh[length:]; kept {
				c.segments[int(j)*len(c.members)+group].Store(&segments[k][0])
			}
		}
	}
	return segments, nil
}

// addProduct is [Operator.AddProduct] for rows that lie in the given groups.
func (c *cache[T]) addProduct(ctx context.Context, m mapping[T], groups []int, out []float64, rows, columns []int32, weights []float64) error {
	shared := borrow[T]()
	defer shared.release()
	offset, total := make([]int, len(c.members)), 0
	for _, g := range groups {
		offset[g], total = total, total+c.length(g)
	}
	sums := shared.zeroSums(total)
	const slab = 4 * blockLines
	for _, g := range groups {
		for from := 0; from < len(columns); from += slab {
			to := min(len(columns), from+slab)
			segments, err := c.fetch(ctx, columns[from:to], g, shared)
			if err != nil {
				return err
			}
			par.Ranges(c.length(g), 1536, func(top, bottom int) {
				addSegments(sums[offset[g]+top:offset[g]+bottom], m, segments, top, weights[from:to])
			})
		}
	}
	for k, i := range rows {
		out[k] += sums[offset[c.group[i]]+int(c.place[i])]
	}
	return ctx.Err()
}

// addSegments adds to sums the weighted sum of the mapped segments, from position top on.
func addSegments[T Float](sums []float64, m mapping[T], segments [][]T, top int, weights []float64) {
	s, n := borrow[T](), len(sums)
	defer s.release()
	partial := s.block[:n]
	for from := 0; from < len(segments); from += blockLines {
		clear(partial)
		for k := from; k < min(len(segments), from+blockLines); k++ {
			m.accumulate(partial, segments[k][top:top+n], segments[min(k+2, len(segments)-1)][top:], s.spare, T(weights[k]))
		}
		for k, sum := range partial {
			sums[k] += float64(sum)
		}
	}
}

// Fill is store.Fill for a panel that holds rows. It looks up what it can.
func (c *cache[T]) Fill(block []T, p *panel[T], rows []int32, right store[T], columns []int32, from int) {
	for line := range len(block) / simd.Lanes[T]() {
		values, group := simd.Line(block, line), int32(-1)
		var segment []T
		for lane, i := range rows {
			if c.group[i] != group {
				group = c.group[i]
				segment = c.segment(columns[from+line], int(group))
			}
			if segment == nil {
				right.Fill(values, p, from+line)
				break
			}
			values[lane] = segment[c.place[i]]
		}
	}
}
