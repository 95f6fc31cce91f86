package linalg

import (
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Images returns the products of m with count vectors, one after another. The vectors are never all held:
// fill writes those from from up to to into x, on several goroutines at once, and its first error is returned.
func (m *Tall) Images(count int, fill func(x []float64, from, to int) error) ([]float64, error) {
	y := simd.Make[float64](count * m.rows)
	return y, par.TryRanges(count, max(8*Lanes, par.Grain(m.columns)), func(from, to int) error {
		x := make([]float64, min(Lanes, to-from)*m.columns)
		for ; from < to; from += Lanes {
			some := min(Lanes, to-from)
			if err := fill(x[:some*m.columns], from, from+some); err != nil {
				return err
			}
			m.MulVecs(y[from*m.rows:][:some*m.rows], x[:some*m.columns])
		}
		return nil
	})
}
