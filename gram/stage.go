package gram

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// An encodedStage computes sums in one encoding.
type encodedStage[T Float] struct {
	rows           store[T]
	terms, outputs int
	mapping        mapping[T]
	// A single output has its coefficients in whole, and so have many full ones, one after another.
	// Otherwise each block of rows has its runs.
	whole []T
	runs  [][]run[T]
	one   []T
}

// A run is the part of one output's sum that falls in one block.
type run[T Float] struct {
	output  int
	lines   []int32
	weights []T
}

// newStage returns nil if there is no encoding, or if its error would pass tolerance.
func newStage[T Float](e *encoded[T], k kernel.Kernel, coefficients *data.Matrix, tolerance float64) stage {
	if e == nil {
		return nil
	}
	s := &encodedStage[T]{rows: e.store, terms: coefficients.Width(), outputs: coefficients.Len(), mapping: mappingOf[T](k)}
	noise := e.noise(k)
	for output := range s.outputs {
		values, peak := coefficients.Row(output).Values, 0.0
		for _, c := range values {
			peak = max(peak, math.Abs(c))
		}
		narrowable := simd.Size[T]() == 8 || peak == 0 || (peak < largest[T]() && peak > 1/largest[T]())
		if noise.inSum(math.Sqrt(simd.Dot(values, values)), peak) > tolerance || !narrowable {
			return nil
		}
	}
	switch {
	case s.outputs == 1:
		s.whole = narrow[T](nil, coefficients.Row(0).Dense(make([]float64, s.terms)))
	case s.outputs >= manyOutputs && coefficients.Flat() != nil:
		s.whole, s.one = narrow[T](nil, coefficients.Flat()), []T{1}
	default:
		s.runs = runsOf[T](coefficients)
	}
	return s
}

// manyOutputs is the number from which a matrix product, which loads a block once for several outputs, beats a sum for each.
const manyOutputs = 4

func runsOf[T Float](coefficients *data.Matrix) [][]run[T] {
	runs := make([][]run[T], (coefficients.Width()+blockLines-1)/blockLines)
	for output := range coefficients.Len() {
		row := coefficients.Row(output)
		lines, weights := make([]int32, len(row.Values)), narrow[T](nil, row.Values)
		for from, to := 0, 0; from < len(lines); from = to {
			block := row.Column(from) / blockLines
			for ; to < len(lines) && row.Column(to)/blockLines == block; to++ {
				lines[to] = int32(row.Column(to) % blockLines)
			}
			runs[block] = append(runs[block], run[T]{output, lines[from:to], weights[from:to]})
		}
	}
	return runs
}

func (e *encodedStage[T]) run(ctx context.Context, d *data.Set, positions []int, visit func(Batch)) (left []int) {
	s, lanes := borrow[T](), simd.Lanes[T]()
	defer s.release()
	s.rows = e.rows.Encode(s.rows, d.Subset(positions))
	held, heldPositions := make([]int32, 0, len(positions)), make([]int, 0, len(positions))
	for k, position := range positions {
		if s.rows.Fits(k) {
			held, heldPositions = append(held, int32(k)), append(heldPositions, position)
		} else {
			left = append(left, position)
		}
	}
	for from := 0; from < len(held); from += lanes {
		to := min(len(held), from+lanes)
		s.rows.Load(&s.panel, held[from:to])
		visit(Batch{heldPositions[from:to], e.sum(ctx, s), lanes, &s.extra})
	}
	return left
}

// sum returns a line of sums for each output, at the rows in the panel.
func (e *encodedStage[T]) sum(ctx context.Context, s *scratch[T]) []float64 {
	lanes, routines := simd.Lanes[T](), simd.For[T]()
	sums := s.zeroSums(e.outputs * lanes)
	for from := 0; from < e.terms && ctx.Err() == nil; from += blockLines {
		block := s.next(e.rows, from, e.terms)
		if e.outputs == 1 {
			e.mapping.addSum(sums, block, s.spare, e.whole[from:min(e.terms, from+blockLines)])
			continue
		}
		if e.mapping.apply(block, s.spare); e.runs == nil {
			e.addProduct(sums, block, s.spare, from)
			continue
		}
		for _, r := range e.runs[from/blockLines] {
			routines.Sum(sums[r.output*lanes:], block, r.lines, r.weights)
		}
	}
	return sums
}

// addProduct adds to each output's line of sums the part of a block of kernel values, whose terms start at from.
func (e *encodedStage[T]) addProduct(sums []float64, block, spare []T, from int) {
	lanes, routines, zeros := simd.Lanes[T](), simd.For[T](), simd.As[T](noBias[:])
	for first := 0; first < e.outputs; first += lanes {
		count := min(lanes, e.outputs-first)
		routines.Dots(spare[:count*lanes], block, e.whole[first*e.terms+from:], len(block)/lanes, e.terms, zeros, zeros[:count], 1)
		for k := range count {
			routines.Sum(sums[(first+k)*lanes:], spare, everyLine[k:], e.one)
		}
	}
}

// A weightStage computes x·w straight from the rows. For sparse ones that takes time linear in their non-zeros,
// where the encoding of mostly full weights would write them out. It has the weights of each output.
type weightStage [][]float64

// newWeightStage returns nil for weights that are sparse themselves.
func newWeightStage(weights *data.Matrix) stage {
	if sparseCost*weights.Stored() < weights.Len()*weights.Width() {
		return nil
	}
	s := make(weightStage, weights.Len())
	for k := range s {
		s[k] = weights.Row(k).Dense(make([]float64, weights.Width()))
	}
	return s
}

func (s weightStage) run(_ context.Context, d *data.Set, positions []int, visit func(Batch)) (left []int) {
	if !d.X.IsSparse() && len(s) >= manyOutputs {
		return positions
	}
	room := borrow[float64]()
	defer room.release()
	sums := room.zeroSums(len(s) * len(positions))
	for k, w := range s {
		for r, i := range positions {
			if d.X.Width() <= len(w) {
				sums[k*len(positions)+r] = d.X.RowDot(i, w)
			} else {
				row, _ := d.X.Row(i).Split(len(w))
				sums[k*len(positions)+r] = row.DotDense(w)
			}
		}
	}
	visit(Batch{positions, sums, len(positions), &room.extra})
	return nil
}
