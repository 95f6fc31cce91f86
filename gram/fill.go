package gram

import (
	"cmp"
	"context"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A Basis writes out, in float64, a kernel's values among some rows and between
// other rows and those. It is safe for concurrent use.
type Basis struct {
	kernel  kernel.Kernel
	rows    *encoded[float64]
	mapping mapping[float64]
	// pairs serves the other rows that the encoding cannot hold.
	pairs func() store[float64]
}

// NewBasis encodes the rows of d, which must be finite and at least one, for a resolved kernel.
func NewBasis(k kernel.Kernel, d *data.Set) (*Basis, error) {
	if _, err := simd.Current(); err != nil {
		return nil, data.Invalid("%w", err)
	}
	d, err := embed(k, d)
	if err != nil {
		return nil, err
	}
	return &Basis{
		kernel: k, rows: encodeDouble([]kernel.Kernel{core(k)}, d), mapping: mappingOf[float64](core(k)),
		pairs: sync.OnceValue(func() store[float64] { return encodePairs[float64](core(k), d).store }),
	}, nil
}

// Len returns the number of rows.
func (b *Basis) Len() int { return b.rows.set.Len() }

// Cost is roughly the time of one entry, as the number of dense columns that would take as long.
func (b *Basis) Cost() float64 { return b.rows.Cost() + mapCost }

// Factor is as [Matrix.Factor].
func (b *Basis) Factor() *data.Matrix {
	if isLinear(core(b.kernel)) {
		return b.rows.set.X
	}
	return nil
}

// Fill sets out, which has a row for each of the basis, to their kernel matrix.
func (b *Basis) Fill(ctx context.Context, out *linalg.Symmetric) error {
	n := b.Len()
	return par.Try(out.Panels(), func(k int) error {
		s, p := borrow[float64](), out.Panels()-1-k // the longest first
		defer s.release()
		rows := data.Positions[int32](p*linalg.Lanes, min(n, (p+1)*linalg.Lanes))
		b.rows.Load(&s.panel, rows)
		return b.fillPanel(ctx, out.Panel(p), s, b.rows.store, len(rows), p*linalg.Lanes+len(rows))
	})
}

// Cross sets out to the kernel's values between the rows of d, which must be
// finite, and those of the basis. It has a row for each of the first and a column for each of the second.
func (b *Basis) Cross(ctx context.Context, out *linalg.Dense, d *data.Set) error {
	d, err := embed(b.kernel, d)
	if err != nil {
		return err
	}
	return par.Try(out.Panels(), func(p int) error {
		s := borrow[float64]()
		defer s.release()
		part, right := d.Slice(p*linalg.Lanes, min(d.Len(), (p+1)*linalg.Lanes)), b.rows.store
		if s.rows = right.Encode(s.rows, part); !fitsAll(s.rows, part.Len()) {
			right = b.pairs()
			s.rows = right.Encode(nil, part)
		}
		s.rows.Load(&s.panel, everyLine[:part.Len()])
		return b.fillPanel(ctx, out.Panel(p), s, right, part.Len(), b.Len())
	})
}

// fillPanel writes the values between the used lanes of s and the first of the right rows, and zeros around them.
func (b *Basis) fillPanel(ctx context.Context, out []float64, s *scratch[float64], right store[float64], used, columns int) error {
	for from := 0; from < columns && ctx.Err() == nil; from += blockLines {
		block := out[from*linalg.Lanes : min(columns, from+blockLines)*linalg.Lanes]
		right.Fill(block, &s.panel, from)
		b.mapping.apply(block, s.spare)
	}
	for j := 0; j < columns && used < linalg.Lanes; j++ {
		clear(simd.Line(out, j)[used:])
	}
	clear(out[columns*linalg.Lanes:])
	return ctx.Err()
}

// Diagonal returns k(x, x) for each row of d.
func Diagonal(k kernel.Kernel, d *data.Set) ([]float64, error) {
	d, err := embed(k, d)
	if err != nil {
		return nil, err
	}
	diagonal, inner := make([]float64, d.Len()), core(k)
	if f, ok := inner.(kernel.Formula); ok && !isLinear(inner) {
		inner = f.Form() // which Eval would make anew for each row
	}
	par.Ranges(d.Len(), 256, func(from, to int) {
		for i := from; i < to; i++ {
			if row := d.Row(i); isLinear(inner) {
				diagonal[i] = simd.Dot(row.Values, row.Values)
			} else {
				diagonal[i] = inner.Eval(row, row)
			}
		}
	})
	return diagonal, nil
}

// Nugget returns what [kernel.White] adds to k(x, x) for each row of d: the part of
// [Diagonal] that [Basis.Cross] and [Sums] leave out, as they take all rows for new ones.
func Nugget(ctx context.Context, k kernel.Kernel, d *data.Set) ([]float64, error) {
	nugget := make([]float64, d.Len())
	return nugget, par.TryRanges(d.Len(), linalg.Lanes, func(from, to int) error {
		rows, own, cross := d.Slice(from, to), linalg.NewSymmetric(to-from), linalg.NewDense(to-from, to-from)
		basis, err := NewBasis(k, rows)
		if err != nil {
			return err
		}
		if err := cmp.Or(basis.Fill(ctx, own), basis.Cross(ctx, cross, rows)); err != nil {
			return err
		}
		for i := range to - from {
			nugget[from+i] = own.At(i, i) - cross.At(i, i)
		}
		return nil
	})
}
