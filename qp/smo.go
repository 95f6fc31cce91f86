package qp

import (
	"context"
	"math"
	"sync"

	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// An engine is the kernel matrix and the inner solver in one precision.
type engine interface {
	AddProduct(ctx context.Context, out []float64, rows, columns []int32, weights []float64) error
	Noise(norm, largest float64) float64
	Whole(startsWithProduct bool) int
	single() bool
	// improve changes w.beta until the set's own violation, which starts at about violation, is at most stop.
	improve(ctx context.Context, w *workingSet, violation, stop float64) (steps int, err error)
	// load computes the tile of a working set.
	load(ctx context.Context, w *workingSet, violation float64) error
	// entries sets out to the tile's entries between slot j and others, and returns its own.
	entries(out []float64, j int, others []int32) float64
	// tileProduct sets out to K times a change of the last working set, both by slot.
	tileProduct(out []float64, moves *change)
	release()
}

// smo is sequential minimal optimisation on a tile that is held whole.
type smo[T gram.Float] struct {
	*gram.Operator[T]
	tile              []T
	stride, variables int
	tileRows          []int32
	// gradient is in units of the starting violation. Adding up to it hides the
	// variables that cannot rise, and adding down those that cannot fall.
	gradient, up, down, halfDiagonal []T
	partial                          []T
	// flat is the least curvature that a step assumes, which also serves indefinite kernels.
	flat T
	// rising has, for each group, the slot whose rise lowers the objective fastest.
	rising   [2]int
	routines *simd.Routines[T]
}

// hidden is far beyond any gradient, and finite so that it can carry a tag.
const hidden = 1e30

// stepsPerSlot ends the work on a set that is slow to settle, since the rest of the problem has a say too.
const stepsPerSlot = 8

var engines [2]sync.Pool // for float32 and float64

func newEngine[T gram.Float](o *gram.Operator[T], variables int) engine {
	e, ok := engines[simd.Size[T]()/8].Get().(*smo[T])
	if !ok {
		e = new(smo[T])
	}
	e.Operator, e.tileRows, e.variables, e.routines = o, e.tileRows[:0], variables, simd.For[T]()
	return e
}

func (e *smo[T]) release() {
	e.Operator = nil
	engines[simd.Size[T]()/8].Put(e)
}

func (e *smo[T]) single() bool { return simd.Size[T]() == 4 }

func (e *smo[T]) row(i int) []T { return e.tile[i*e.stride:][:len(e.gradient)] }

// loadTile computes the entries that the last tile lacks. The padding after the used slots has no rows, and columns of 0.
func (e *smo[T]) loadTile(ctx context.Context, w *workingSet, used int) error {
	n, known := len(w.rows), 0
	for known < min(used, len(e.tileRows)) && e.tileRows[known] == w.rows[known] {
		known++
	}
	if known == used && known == len(e.tileRows) {
		return nil
	}
	if known -= known % line; known == 0 || n > e.stride {
		// The stride leaves room to grow, and is off a power of two so that the rows use all of the cache's sets.
		known, e.stride = 0, n+2*line+64/simd.Size[T]()
	}
	if size := n * e.stride; size > cap(e.tile) {
		side := max(n, min(e.variables, largestSet+4*line)) + 3*line
		known, e.tile = 0, simd.Reserve[T](side*side)
	}
	e.tile = simd.Extend(e.tile, n*e.stride)
	if e.tileRows = append(e.tileRows[:0], w.rows[:used]...); known < used {
		if err := e.Square(ctx, e.tile, e.stride, e.tileRows, known); err != nil {
			return err
		}
	}
	for k := 0; k < used && used < n; k++ {
		clear(e.row(k)[used:])
	}
	for k := 0; k < used && w.variables[0] == slack; k++ {
		e.tile[k], e.tile[k*e.stride] = 0, 0
	}
	return nil
}

func (e *smo[T]) load(ctx context.Context, w *workingSet, violation float64) error {
	n, used := len(w.rows), w.used()
	for _, values := range []*[]T{&e.gradient, &e.up, &e.down, &e.halfDiagonal, &e.partial} {
		*values = simd.Grow(*values, n)
	}
	if err := e.loadTile(ctx, w, used); err != nil {
		return err
	}
	size := 0.0
	for k := range used {
		e.halfDiagonal[k] = e.tile[k*e.stride+k] / 2
		size += math.Abs(float64(e.halfDiagonal[k]))
		e.gradient[k] = T(min(max(w.gradient[k]/violation, -1e15), 1e15))
		e.mark(w, k)
	}
	for k := used; k < n; k++ {
		e.halfDiagonal[k], e.gradient[k], e.up[k], e.down[k] = 0, 0, hidden, -hidden
	}
	size /= float64(used)
	if e.flat = T(size*1e-15 + 1e-200); e.single() {
		e.flat = T(size*1e-7 + 1e-25)
	}
	return nil
}

func (e *smo[T]) entries(out []float64, j int, others []int32) float64 {
	row := e.row(j)
	for k, slot := range others {
		out[k] = float64(row[slot])
	}
	return float64(row[j])
}

// sumLength is the number of terms that are added in the tile's precision, before the sum goes on in float64.
const sumLength = 64

func (e *smo[T]) tileProduct(out []float64, moves *change) {
	clear(out)
	if len(e.partial) <= 2*largestPart {
		e.addMoves(out, moves, 0, len(e.partial))
	} else {
		par.Ranges(len(e.partial), largestPart, func(top, bottom int) { e.addMoves(out, moves, top, bottom) })
	}
}

// addMoves is tileProduct for some slots.
func (e *smo[T]) addMoves(out []float64, moves *change, top, bottom int) {
	partial := e.partial[top:bottom]
	for from := 0; from < len(moves.rows); from += sumLength {
		clear(partial)
		for k := from; k < min(len(moves.rows), from+sumLength); k++ {
			e.routines.Accumulate(partial, e.row(int(moves.rows[k]))[top:bottom], T(moves.amounts[k]))
		}
		for k := top; k < min(bottom, len(e.tileRows)); k++ {
			out[k] += float64(e.partial[k])
		}
	}
}

// mark looks the masks up, since a branch could not be predicted.
func (e *smo[T]) mark(w *workingSet, k int) {
	f := w.freedom(k)
	e.up[k], e.down[k] = hidden*T(ifStuck[f&canRise]), -hidden*T(ifStuck[f&canFall])
}

var ifStuck = [4]float32{0: 1}

func (e *smo[T]) improve(ctx context.Context, w *workingSet, violation, stop float64) (steps int, err error) {
	if err := e.load(ctx, w, violation); err != nil {
		return 0, err
	}
	e.descend(w.ends, 0, 0, 0)
	for limit := stepsPerSlot * len(w.rows); steps < limit; steps++ {
		i, j := e.pair(w.ends, T(stop/violation))
		if i < 0 {
			break
		}
		curvature := 2 * max(e.halfDiagonal[i]+e.halfDiagonal[j]-e.tile[i*e.stride+j], e.flat)
		step := w.trade(i, j, float64(e.gradient[j]-e.gradient[i])*violation/float64(curvature))
		if !(step > 0) {
			break
		}
		e.mark(w, i)
		e.mark(w, j)
		e.descend(w.ends, i, j, T(step/violation))
	}
	return steps, nil
}

// descend updates the gradient for a step that raised slot i and lowered slot j, and finds each group's rising slot.
func (e *smo[T]) descend(ends []int, i, j int, step T) {
	ki, kj, from := e.row(i), e.row(j), 0
	for group, end := range ends {
		e.rising[group] = from
		for least := T(2 * hidden); from < end; from = min(end, from+simd.MaxTagged) {
			if g := e.routines.Descend(e.gradient[from:min(end, from+simd.MaxTagged)], ki[from:], kj[from:], e.up[from:], step); g < least {
				least, e.rising[group] = g, from+simd.Tag(g)
			}
		}
	}
}

// pair returns a group's rising slot and the partner that gains most with it, or −1 if no violation is above enough.
func (e *smo[T]) pair(ends []int, enough T) (i, j int) {
	i, best, from := -1, T(-1), 0
	for group, end := range ends {
		for top := e.rising[group]; from < end; from = min(end, from+simd.MaxTagged) {
			gain, worst := e.routines.Partner(e.gradient[from:min(end, from+simd.MaxTagged)], e.down[from:], e.halfDiagonal[from:],
				e.row(top)[from:], e.gradient[top]+e.up[top], e.halfDiagonal[top], e.flat)
			if worst > enough && gain > best {
				i, j, best = top, from+simd.Tag(gain), gain
			}
		}
	}
	return i, j
}

// residue is the share of a variable that the rounding of many steps may leave over.
const residue = 1e-13

// trade raises variable i and lowers variable j by step, or as far as their
// bounds allow, and returns how far that was. A variable that ends within
// rounding of its bound is put on it, so that it does not count as free.
func (w *workingSet) trade(i, j int, step float64) float64 {
	if !(step > 0) {
		return 0
	}
	roomI, roomJ := w.upper[i]-w.beta[i], w.beta[j]-w.lower[j]
	if roomI < step {
		step = roomI
	}
	if roomJ < step {
		step = roomJ
	}
	reach := step + residue*(step+math.Abs(w.beta[i])+math.Abs(w.beta[j]))
	if w.beta[i] += step; roomI <= reach {
		w.beta[i] = w.upper[i]
	}
	if w.beta[j] -= step; roomJ <= reach {
		w.beta[j] = w.lower[j]
	}
	return step
}
