package prep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// columnsOf describes the columns of d. Those without a name get their number.
func columnsOf(d *data.Set) []data.Column {
	if d.Columns != nil {
		return slices.Clip(d.Columns)
	}
	columns := make([]data.Column, d.X.Width())
	for j := range columns {
		columns[j].Name = d.ColumnName(j)
	}
	return columns
}

// withFeatures returns the rows of d with newly made columns, which the numbering of its source no longer describes.
func withFeatures(d *data.Set, x *data.Matrix, columns []data.Column) *data.Set {
	d = d.WithX(x, columns)
	d.Numbering = data.Fixed
	return d
}

// resized returns d with exactly width columns. Only numbered rows can have more or fewer.
func resized(d *data.Set, width int) *data.Set {
	if d.X.Width() == width {
		return d
	}
	return d.WithX(d.X.Affine(nil, slices.Repeat([]float64{1}, width)), nil)
}

// join puts blocks of columns side by side.
func join(sparse bool, blocks ...*data.Matrix) (*data.Matrix, error) {
	rows, width, stored := blocks[0].Len(), 0, 0
	for _, block := range blocks {
		width, stored = width+block.Width(), stored+block.Stored()
	}
	if sparse {
		return joinSparse(rows, width, stored, blocks)
	}
	values := simd.Make[float64](rows * width)
	par.Ranges(rows, par.Grain(width), func(from, to int) {
		for i := from; i < to; i++ {
			rest := values[i*width:]
			for _, block := range blocks {
				copy(rest, block.Row(i).Dense(rest[:block.Width()]))
				rest = rest[block.Width():]
			}
		}
	})
	return data.NewDense(rows, width, values)
}

func joinSparse(rows, width, stored int, blocks []*data.Matrix) (*data.Matrix, error) {
	starts, all := make([]int, 1, rows+1), data.Vector{Index: make([]int32, 0, stored), Values: make([]float64, 0, stored)}
	for i := range rows {
		offset := 0
		for _, block := range blocks {
			all = appendShifted(all, block.Row(i), offset)
			offset += block.Width()
		}
		starts = append(starts, len(all.Values))
	}
	return data.NewSparse(width, starts, all.Index, all.Values)
}

// appendShifted appends the non-zeros of row to out, offset columns further on.
func appendShifted(out, row data.Vector, offset int) data.Vector {
	for k, x := range row.Values {
		if x != 0 {
			out.Index, out.Values = append(out.Index, int32(offset+row.Column(k))), append(out.Values, x)
		}
	}
	return out
}

// mapCells returns x with f applied to each stored cell, which is in column j.
func mapCells(x *data.Matrix, f func(j int, value float64) float64) (*data.Matrix, error) {
	starts, index, values := x.Arrays()
	mapped := make([]float64, len(values))
	par.Ranges(len(values), par.Grain(0), func(from, to int) {
		for k := from; k < to; k++ {
			if x.IsSparse() {
				mapped[k] = f(int(index[k]), values[k])
			} else {
				mapped[k] = f(k%x.Width(), values[k])
			}
		}
	})
	if x.IsSparse() {
		return data.NewSparse(x.Width(), starts, index, mapped)
	}
	return data.NewDense(x.Len(), x.Width(), mapped)
}

// mapRows returns the dense matrix whose row i is filled in by f, at the given
// cost in operations. scratch has room for a dense row of x.
func mapRows(ctx context.Context, x *data.Matrix, width, cost int, f func(i int, scratch, out []float64) error) (*data.Matrix, error) {
	if err := checkMemory(ctx, 8*float64(x.Len())*float64(width)); err != nil {
		return nil, err
	}
	values := simd.Make[float64](x.Len() * width)
	err := par.TryRanges(x.Len(), par.Grain(cost), func(from, to int) error {
		scratch := make([]float64, x.Width())
		for i := from; i < to; i++ {
			if err := f(i, scratch, values[i*width:(i+1)*width]); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return data.NewDense(x.Len(), width, values)
}

func checkMemory(ctx context.Context, bytes float64) error {
	if budget := float64(job.Memory(ctx)); bytes > budget {
		return data.Invalid("the prepared columns need %.0f MB, and the memory budget is %.0f MB; raise it, or make fewer columns", bytes/(1<<20), budget/(1<<20))
	}
	return nil
}

// list joins the first few names for a message.
func list(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// ascendingBelow reports whether positions lists some of width columns, in order.
func ascendingBelow(positions []int, width int) bool {
	previous := -1
	for _, j := range positions {
		if j <= previous || j >= width {
			return false
		}
		previous = j
	}
	return true
}
