package risk

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
)

// features is a matrix Φ with a row per training row, where Φ·Φᵀ is the kernel matrix or near it.
type features interface {
	width() int
	// cost is the time of a pass with one output, as the number of dense entries that would take as long.
	cost() int
	run(ctx context.Context, p pass) error
	// fill sets out to the rows from first on, which is a multiple of linalg.Lanes.
	fill(ctx context.Context, out *linalg.Dense, first int) error
	// terms writes the functions w·φ(x) as sums of kernel values, without biases.
	terms(w []float64) terms
}

// held features are in memory, and so can be read a row at a time.
type held interface {
	// copyRow writes row i over the zeros of x.
	copyRow(x []float64, i int)
}

// terms are the functions Σ coefficient·k(x, row) + bias, with the coefficients of one output after another.
type terms struct {
	// rows is nil where the coefficients are the weights of the linear kernel.
	rows               *data.Set
	coefficients, bias []float64
}

// A pass sets scores to Φ·weights, lets between change them, and adds Φᵀ·scores to sums.
// Weights or sums may be nil. Each vector has a part per output, where a bias may follow the weights and the sums.
type pass struct {
	rows                  int
	weights, scores, sums []float64
	between               func(from, to int)
}

func (p pass) outputs() int { return len(p.scores) / p.rows }

// part returns output k's part of a vector.
func (p pass) part(v []float64, k int) []float64 {
	size := len(v) / p.outputs()
	return v[k*size:][:size]
}

// byStretches takes each stretch of rows through the whole pass while it is in the cache. A row has so many values.
func (p pass) byStretches(ctx context.Context, values int, multiply, add func(weights, scores []float64, from, to int)) error {
	const cachedValues = 1 << 14
	stretch := linalg.Lanes * max(1, cachedValues/linalg.Lanes/(values+4*p.outputs()))
	// A task has sums of its own, so it must add a few times as many values as those hold.
	grain := 1 + max(2*len(p.sums), 4*cachedValues)/(stretch*(values+4)*p.outputs())
	linalg.AddSum(p.sums, (p.rows+stretch-1)/stretch, grain, func(s int, sums []float64) {
		from, to := s*stretch, min(p.rows, (s+1)*stretch)
		if p.weights != nil {
			multiply(p.weights, p.scores, from, to)
		}
		if p.between(from, to); p.sums != nil {
			add(sums, p.scores, from, to)
		}
	})
	return ctx.Err()
}

// inTurn ends each part of the pass for all rows before it begins the next.
func (p pass) inTurn(multiply, add func() error) error {
	if p.weights != nil {
		if err := multiply(); err != nil {
			return err
		}
	}
	if par.Ranges(p.rows, stretchRows, p.between); p.sums == nil {
		return nil
	}
	return add()
}
