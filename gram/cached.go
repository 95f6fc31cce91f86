package gram

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// streams reports whether a product for some rows is quicker through the cache than computed.
func (c *cache[T]) streams(rows []int32) bool {
	if c == nil {
		return false
	}
	c.whole()
	c.used.Store(true)
	_, entries := c.touched(rows)
	return float64(len(rows))*c.rows.Cost() >= float64(entries)*streamCost
}

// addProduct is [Operator.AddProduct].
func (c *cache[T]) addProduct(ctx context.Context, m mapping[T], out []float64, rows, columns []int32, weights []float64) error {
	shared := borrow[T]()
	defer shared.release()
	groups, entries := c.touched(rows)
	offset, total, sums := make([]int, len(c.groups)), 0, shared.zeroSums(entries)
	const slab = 4 * blockLines
	for _, g := range groups {
		offset[g], total = total, total+c.length(g)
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

// looksUp reports whether a square is quicker from the cache than computed.
func (c *cache[T]) looksUp(rows []int32) bool {
	switch {
	case c == nil || !c.roomy:
		return false
	case len(rows) == len(c.group) && !c.shared && !c.used.Load(): // the square is the matrix, and no other needs it
		return false
	case c.whole():
		return true
	}
	_, entries := c.touched(rows)
	return c.rows.Cost() > float64(lookupCost*(1+min(16, entries/len(rows))))
}

// square is [Operator.Square]. It fetches whole segments, which the next product will mostly need.
func (c *cache[T]) square(ctx context.Context, m mapping[T], out []T, stride int, rows []int32, known int) error {
	shared := borrow[T]()
	defer shared.release()
	groups, _ := c.touched(rows)
	for _, g := range groups {
		if err := c.pickGroup(ctx, out, stride, rows, known, g, shared); err != nil {
			return err
		}
	}
	par.Ranges(len(rows), 1+1<<16/len(rows), func(from, to int) {
		s := borrow[T]()
		defer s.release()
		for k := from; k < to; k++ {
			row := out[k*stride:][:simd.RoundUp(len(rows), simd.Lanes[T]())]
			if clear(row[len(rows):]); k < known {
				row = row[known:]
			}
			m.apply(row, s.spare)
		}
	})
	return ctx.Err()
}

// pickGroup copies into a square the new entries against those of its rows that are in a group.
func (c *cache[T]) pickGroup(ctx context.Context, out []T, stride int, rows []int32, known, group int, s *scratch[T]) error {
	segments, err := c.fetch(ctx, rows, group, s)
	if err != nil {
		return err
	}
	s.picks = c.appendPicks(s.picks[:0], rows, 0, group)
	count := len(s.picks)
	if known > 0 {
		s.picks = c.appendPicks(s.picks, rows, known, group)
	}
	stretch := known == 0 && isStretch(s.picks)
	par.Ranges(len(rows), 1+1<<14/count, func(from, to int) {
		for k := from; k < to; k++ {
			picks := s.picks[:count]
			if k < known {
				picks = s.picks[count:]
			}
			copyPicks(out[k*stride:], segments[k], picks, stretch)
		}
	})
	return nil
}

// appendPicks adds a pick for each row from first on that is in a group: its place there in the high
// half, and its position in rows in the low half. They are sorted, so that memory is read in order.
func (c *cache[T]) appendPicks(picks []uint64, rows []int32, first, group int) []uint64 {
	start := len(picks)
	for k := first; k < len(rows); k++ {
		if int(c.group[rows[k]]) == group {
			picks = append(picks, uint64(c.place[rows[k]])<<32|uint64(k))
		}
	}
	slices.Sort(picks[start:])
	return picks
}

func copyPicks[T Float](dst, src []T, picks []uint64, stretch bool) {
	if stretch {
		copy(dst[uint32(picks[0]):], src[picks[0]>>32:][:len(picks)])
		return
	}
	for _, p := range picks {
		dst[uint32(p)] = src[p>>32]
	}
}

// isStretch reports whether the picks follow each other on both sides.
func isStretch(picks []uint64) bool {
	for k, p := range picks {
		if p != picks[0]+uint64(k)*(1<<32+1) {
			return false
		}
	}
	return true
}
