package gram

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A cache keeps the statistic between a row and a whole group of rows, once it
// has been needed. It holds dot products or distances, not kernel values, so
// one cache serves all class pairs, folds, costs and widths.
//
// Nothing is evicted: a full cache computes the rest anew. An entry has the same
// bits either way, so results do not depend on which thread got there first.
type cache[T Float] struct {
	rows   store[T]
	groups []group[T]
	group  []int32 // of each row
	place  []int32 // of each row in its group
	// segments[j·groups + g] has row j against group g, padded to whole lines.
	segments []atomic.Pointer[T]
	room     atomic.Int64 // values that may still be allocated
	// roomy says that the whole matrix would fit, and shared that several problems will use it.
	roomy, shared bool
	// whole reports whether the whole matrix is there. It computes that first where it should be.
	whole func() bool
	// used says that a product has come through it, which has filled it if anything does.
	used atomic.Bool
}

type group[T Float] struct {
	members []int32
	// rows has the members side by side.
	rows func() filler[T]
}

func newCache[T Float](ctx context.Context, rows store[T], p keeping) *cache[T] {
	c := &cache[T]{rows: rows, group: make([]int32, p.rows), place: make([]int32, p.rows), roomy: p.roomy, shared: p.shared}
	c.divide(p.classes)
	c.segments = make([]atomic.Pointer[T], p.rows*len(c.groups))
	c.room.Store(p.room)
	c.whole = sync.OnceValue(func() bool { return p.needsAll && c.fillAll(ctx, slices.Concat(p.classes...)) })
	if c.shared {
		c.whole() // on all threads, before they would wait for it
	}
	return c
}

// divide makes a group of each class, or of as many neighbours as fill a line.
func (c *cache[T]) divide(classes [][]int32) {
	var members []int32
	for k, class := range classes {
		if members = append(members, class...); len(members) >= simd.Lanes[T]() || (k == len(classes)-1 && len(members) > 0) {
			c.addGroup(members)
			members = nil
		}
	}
}

func (c *cache[T]) addGroup(members []int32) {
	for place, i := range members {
		c.group[i], c.place[i] = int32(len(c.groups)), int32(place)
	}
	c.groups = append(c.groups, group[T]{members, sync.OnceValue(func() filler[T] { return rightSide(c.rows, new(store[T]), members) })})
}

func (c *cache[T]) length(group int) int {
	return simd.RoundUp(len(c.groups[group].members), simd.Lanes[T]())
}

func (c *cache[T]) slot(j int32, group int) *atomic.Pointer[T] {
	return &c.segments[int(j)*len(c.groups)+group]
}

// allocate returns memory for n values, or nil when the budget is spent.
func (c *cache[T]) allocate(n int) []T {
	if c.room.Add(-int64(n)) < 0 {
		c.room.Add(int64(n))
		return nil
	}
	return simd.Extend(simd.Reserve[T](n), n)
}

// fillAll computes the whole matrix, if there is room, given all rows in the
// order of their groups. A segment's padding is then the start of the next.
func (c *cache[T]) fillAll(ctx context.Context, order []int32) bool {
	stride := simd.RoundUp(len(order), 64) + 64/simd.Size[T]() // off a power of two, to use all of the processor's cache
	all, unmapped := c.allocate(len(order)*stride+64), Operator[T]{rows: c.rows}
	if all == nil || unmapped.Square(ctx, all, stride, order, 0) != nil {
		return false
	}
	for k, j := range order {
		at := k * stride
		for g, group := range c.groups {
			c.slot(j, g).Store(&all[at])
			at += len(group.members)
		}
	}
	return true
}

// touched returns the groups that rows belong to, and the length of a row's segments against them.
func (c *cache[T]) touched(rows []int32) (groups []int, entries int) {
	for k, i := range rows {
		if g := int(c.group[i]); (k == 0 || c.group[rows[k-1]] != c.group[i]) && !slices.Contains(groups, g) {
			groups, entries = append(groups, g), entries+c.length(g)
		}
	}
	return groups, entries
}

// fetch returns each column against a group. Those that the cache has no room for are in s.
func (c *cache[T]) fetch(ctx context.Context, columns []int32, group int, s *scratch[T]) ([][]T, error) {
	s.segments = slices.Grow(s.segments[:0], len(columns))
	segments, length := s.segments[:len(columns)], c.length(group)
	var missing []int32
	for k, j := range columns {
		if segments[k] = simd.From(c.slot(j, group).Load(), length); segments[k] == nil {
			missing = append(missing, j)
		}
	}
	if len(missing) == 0 {
		return segments, nil
	}
	slices.Sort(missing)
	missing = slices.Compact(missing)
	fresh := c.allocate(len(missing) * length)
	kept := fresh != nil
	if !kept {
		s.spill = simd.Grow(s.spill, len(missing)*length)
		fresh = s.spill
	}
	if err := c.compute(ctx, fresh, missing, group); err != nil {
		return nil, err
	}
	for k, j := range columns {
		if segments[k] == nil {
			at, _ := slices.BinarySearch(missing, j)
			if segments[k] = fresh[at*length:][:length]; kept {
				c.slot(j, group).Store(&segments[k][0])
			}
		}
	}
	return segments, nil
}

// compute writes the segments of some columns one after another. The columns are
// the panels, as they are fewer than the group's rows and loading one is dear.
func (c *cache[T]) compute(ctx context.Context, out []T, columns []int32, group int) error {
	const span = 1024 // of the group's rows in a task, which stay in the last-level cache for the next
	lanes, length, right := simd.Lanes[T](), c.length(group), c.groups[group].rows()
	members, panels := len(c.groups[group].members), (len(columns)+lanes-1)/lanes
	return par.Try(panels*((members+span-1)/span), func(task int) error {
		s, first, top := borrow[T](), task%panels*lanes, task/panels*span
		defer s.release()
		loaded := columns[first:min(len(columns), first+lanes)]
		c.rows.Load(&s.panel, loaded)
		for from := top; from < min(members, top+span) && ctx.Err() == nil; from += lanes {
			block := s.block[:min(lanes, members-from)*lanes]
			right.Fill(block, &s.panel, from)
			scatter(out[first*length+from:], s.transpose(block)[:len(loaded)*lanes], length)
		}
		return ctx.Err()
	})
}
