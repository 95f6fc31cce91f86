package gram

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// A keeping says which entries of a matrix are worth keeping, and which are worth computing before they are asked for.
type keeping struct {
	rows    int
	classes [][]int32
	// room is the number of entries that fit in half of the memory that the rows leave, and roomy says that all do.
	room  int64
	roomy bool
	// shared says that several problems will use each row, and cached that a cache pays.
	shared, cached bool
	// wholeRows is the size up to which a problem needs most of its entries, if those are dear.
	// needsAll says that the problems have that size.
	wholeRows int
	needsAll  bool
}

// Costs, in the units of store.Cost, measured on spam, usps and generated wide and sparse rows.
const (
	// streamCost is that of reading a cached entry for a product. Picking a square's entries
	// takes lookupCost for each, and again for each that lies between them, up to a cache line.
	streamCost, lookupCost = 20, 130
	// worthCaching is the least cost of an entry, times the fits that may use
	// it, that repays the fresh memory and the rows that shrinking would skip.
	worthCaching = 300
	// Below worthSharing, a pair of classes computes its own square sooner than it gets half of that from a cache.
	worthSharing = 600
)

// Sizes, measured on the same.
const (
	// The more values a row has, the more rows are support vectors. A problem needs most of its entries if it
	// has up to wholeRows rows, or twice as many rows as a row has values. Where they are dear, symmetry then saves half.
	wholeRows = 512
	// Sparse rows have so little in common that it is textRows for each non-zero, from a cost of dearText on.
	textRows, dearText = 160, 200
	// largestSquare bounds the rows of the only problem's square, at 256 MB, and largestCopy those of one that each thread has.
	largestSquare, largestCopy = 8192, 1400
)

func keepingOf[T Float](ctx context.Context, e *encoded[T], options Options) keeping {
	n, stored, cost := e.set.Len(), e.set.X.Stored(), e.Cost()*float64(simd.Size[T]()/4)
	p := keeping{rows: n, classes: byGroup(options.Groups, n), shared: options.Fits > 1}
	p.room = (job.Memory(ctx) - 16*int64(stored)) / int64(2*simd.Size[T]())
	p.roomy = p.room >= int64(n)*int64(n)
	_, texts := e.store.(*sparse[T])
	switch twice := cost * float64(min(options.Fits, 2)); {
	case p.roomy && texts && twice >= dearText:
		p.wholeRows = min(textRows*stored/n, largestSquare)
	case p.roomy && twice >= worthCaching:
		p.wholeRows = max(wholeRows, 2*stored/n)
	}
	p.needsAll = 2*n/max(2, len(p.classes)) <= p.wholeRows
	p.cached = p.needsAll || (cost >= 2*streamCost && cost*float64(min(options.Fits, 16)) >= worthCaching && p.room >= int64(n)*int64(n)/4)
	if options.Fits <= 2 && cost < worthSharing && p.pairsAreSquares(simd.Lanes[T]()) {
		p.cached = false
	}
	return p
}

// pairsAreSquares reports whether each pair of classes is solved on one square, and most fill its lanes.
func (p keeping) pairsAreSquares(lanes int) bool {
	longest := slices.MaxFunc(p.classes, func(a, b []int32) int { return len(a) - len(b) })
	return len(p.classes) > 2 && 2*len(longest) <= min(p.wholeRows, largestCopy) && p.rows >= lanes*len(p.classes)
}

// byGroup lists the rows of each group. Two groups count as one, since no problem has fewer.
func byGroup(groups []int, n int) [][]int32 {
	if groups == nil || slices.Max(groups) < 2 {
		return [][]int32{data.Positions[int32](0, n)}
	}
	members := make([][]int32, slices.Max(groups)+1)
	for i, g := range groups {
		members[g] = append(members[g], int32(i))
	}
	return members
}

// Whole returns the number of rows up to which a problem is best solved on one square of them all.
// One that starts with a product will have filled the cache, so its square is a copy.
func (o *Operator[T]) Whole(startsWithProduct bool) int {
	if o.keeping.shared || startsWithProduct {
		return min(o.keeping.wholeRows, largestCopy)
	}
	return min(o.keeping.wholeRows, largestSquare)
}
