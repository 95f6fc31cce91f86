package linalg

import "context"

// Inverse returns A⁻¹, in 2n³/3 operations. It takes over the factor's storage,
// so neither c nor a factor appended to it or from it may be used again.
//
// It goes from the last columns to the first (Takahashi, Fagan and Chen 1973).
// With Z the inverse so far, and D and B the factor's block on the diagonal and
// the part below it, W = B·D⁻¹ gives the new columns −Z·W and (D·Dᵀ)⁻¹ + Wᵀ·Z·W.
func (c *Cholesky) Inverse(ctx context.Context) (*Symmetric, error) {
	a, z := c.stored, &Symmetric{c.n, c.stored}
	if on := deviceFor(ctx, cube(c.n)/3, c.n*c.n); on != nil {
		return z, on.Invert(ctx, a.export(c.n, c.n))
	}
	// Wider steps make faster products, but more work beside the diagonal.
	step := blockSide
	if a.width < 16*blockSide {
		step /= 2
	}
	spare := NewDense(step*Lanes, c.n)
	for from := (a.width - 1) / step * step; from >= 0 && a.width > 0; from -= step {
		if err := invertColumns(ctx, a.diagonal(from, a.width), spare.stored); err != nil {
			return nil, err
		}
	}
	return z, nil
}

// invertColumns turns the first block of columns of a from the factor's into the inverse's.
func invertColumns(ctx context.Context, a, spare view) error {
	side := min(len(spare.panels), a.width)
	d, below, z := a.diagonal(0, side), a.rows(side, a.width).columns(0, side), a.diagonal(side, a.width)
	// The rows of spare become [D⁻ᵀ Wᵀ].
	spare = spare.rows(0, side)
	root, wt := spare.columns(0, side), spare.columns(side, a.width)
	wrap(root).Zero()
	for i := range side * Lanes {
		if d.panels[i/Lanes][(d.left*Lanes+i)*Lanes+i%Lanes] != 0 {
			wrap(root).Set(i, i, 1)
		}
	}
	if err := forward(ctx, root, d); err != nil {
		return err
	}
	if err := backward(ctx, below, d); err != nil {
		return err
	}
	wrap(wt).Copy(wrap(below).T())
	wrap(below).Zero()
	for p := range side {
		clear(d.lines(p, 0, p+1))
	}
	if err := update(ctx, below, -1, z, wt); err != nil {
		return err
	}
	if err := update(ctx, d, 1, root, root); err != nil {
		return err
	}
	if err := update(ctx, d, -1, below.t(), wt); err != nil {
		return err
	}
	for p := range side {
		mirror(d.tile(p, p))
	}
	return nil
}

// wrap returns a view's tiles, padding included, as a matrix.
func wrap(v view) *Dense { return &Dense{len(v.panels) * Lanes, v.width * Lanes, v} }

// mirror copies a tile's lower half to its upper half, from which rounding set it apart.
func mirror(tile []float64) {
	for j := range Lanes {
		for i := range j {
			tile[j*Lanes+i] = tile[i*Lanes+j]
		}
	}
}
