//go:build linux && (amd64 || arm64)

package cuda

import (
	"context"
	"runtime"
	"strconv"

	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/simd"
)

// These are the arguments of the kernels on blocks, as kernels.cu lays them out.
type (
	sideArguments struct {
		values, bias, starts, index, picked address
		count                               int
	}
	blockArguments struct {
		left, right                sideArguments
		depth, stride, differences int
		scale                      float64
		sharpness, without         address
		stepCount                  int
		steps                      [device.MostSteps]device.Step
	}
	tileArguments struct {
		block  blockArguments
		out    address
		stride int
	}
	productArguments struct {
		block                 blockArguments
		outputs               int
		starts, index, values address
		parts                 address
	}
	foldArguments struct {
		parts         address
		count, length int
	}
)

func (s *session) side(rows *device.Rows, picked []int32) sideArguments {
	r := s.keep(rows)
	if rows.Starts == nil {
		r.starts = 0
	}
	return sideArguments{r.values, r.bias, r.starts, r.index, send(s, picked), len(picked)}
}

func (s *session) block(b device.Block) blockArguments {
	a := blockArguments{
		left: s.side(b.Left, b.Rows), right: s.side(b.Right, b.Columns), depth: b.Right.Depth, stride: b.Right.Stride,
		scale: b.Right.Scale, sharpness: send(s, b.Sharpness), without: send(s, b.Without),
	}
	if a.stepCount = copy(a.steps[:], b.Steps); b.Right.Differences {
		a.differences = 1
	}
	return a
}

// inPrecision returns the name of a kernel for the block's numbers.
func inPrecision(kernel string, b device.Block) string { return kernel + strconv.Itoa(8*b.Right.Size) }

func (g *gpu) Tile(ctx context.Context, out []byte, stride int, b device.Block) error {
	defer runtime.KeepAlive(b)
	return g.do(ctx, func(s *session) {
		a := tileArguments{s.block(b), s.borrow(len(b.Columns) * stride * b.Right.Size), stride}
		launch(s, inPrecision("tile", b), blocks(stride, side), blocks(len(b.Columns), side), a)
		download(s, out, a.out)
	})
}

// A product's columns are dealt to at most mostParts blocks, which keeps the GPU busy when there are few rows.
// Their number depends on the columns and outputs alone. One launch writes at most mostSums partial sums.
const mostParts, mostSums = 16, 1 << 24

// entryWork is the work of mapping and summing an entry.
const entryWork = 64

func (g *gpu) AddProduct(ctx context.Context, out []float64, b device.Block, w device.Weights) error {
	defer runtime.KeepAlive(b)
	rows, columns := len(b.Rows), len(b.Columns)
	if rows == 0 || columns == 0 || w.Outputs == 0 {
		return ctx.Err()
	}
	parts := min(mostParts, blocks(columns, side), blocks(mostParts*side, w.Outputs))
	slab := min(int(g.launch/float64(columns*(b.Right.Depth+entryWork))), mostSums/(parts*w.Outputs))
	slab = min(max(slab, side), rows)
	return g.do(ctx, func(s *session) {
		a := productArguments{s.block(b), w.Outputs, send(s, w.Starts), send(s, w.Index), send(s, w.Values), s.borrow(8 * parts * w.Outputs * slab)}
		sums := make([]float64, w.Outputs*slab)
		for top := 0; top < rows && s.err == nil; top += slab {
			n := min(slab, rows-top)
			a.block.left.count = n
			launch(s, inPrecision("product", b), blocks(n, side), parts, a)
			launch(s, "fold", blocks(w.Outputs*n, threads), 1, foldArguments{a.parts, parts, w.Outputs * n})
			download(s, sums[:w.Outputs*n], a.parts)
			for k := range w.Outputs {
				simd.AddScaled(out[k*rows+top:], sums[k*n:][:n], 1)
			}
			a.block.left.picked += address(4 * n)
		}
	})
}
