package kernel

import "github.com/kernfit/kernfit/data"

// White is independent noise: 1 between a row and itself, and otherwise 0. In a
// model it adds only to the diagonal of the training rows. Two rows with equal
// values are still two rows, and a row to predict is never a training row.
type White struct{}

// Eval returns 1 for rows with the same ID and contents. The engine, which knows
// where each row comes from, does not call it.
func (White) Eval(x, y data.Row) float64 {
	if x.ID == y.ID && x.Text == y.Text && x.SquaredDistance(y.Vector) == 0 {
		return 1
	}
	return 0
}
