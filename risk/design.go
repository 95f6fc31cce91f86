package risk

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
)

// A design is the matrix X of features Φ and, with an intercept, a last column of ones.
type design struct {
	features
	rows      int
	intercept bool
}

func (d design) parameters() int {
	if d.intercept {
		return d.width() + 1
	}
	return d.width()
}

// splitBias parts theta, which has size values per output, into the first width of each and the biases.
func splitBias(theta []float64, size, width int) (rest, bias []float64) {
	rest = make([]float64, 0, len(theta))
	for part := range slices.Chunk(theta, size) {
		rest, bias = append(rest, part[:width]...), append(bias, floats.Sum(part[width:]))
	}
	return rest, bias
}

// joinBias is the reverse of splitBias, for size = width + 1.
func joinBias(rest, bias []float64) []float64 {
	width, theta := len(rest)/len(bias), make([]float64, 0, len(rest)+len(bias))
	for k, b := range bias {
		theta = append(append(theta, rest[k*width:][:width]...), b)
	}
	return theta
}

func addBias(scores, bias []float64) {
	rows := len(scores) / len(bias)
	for k, b := range bias {
		floats.AddConst(b, scores[k*rows:][:rows])
	}
}

// totals returns the sum over the rows for each output.
func totals(v []float64, rows int) []float64 {
	return mapChunks(v, rows, func(part []float64) []float64 { return []float64{floats.Sum(part)} })
}

// mapChunks joins the results of f on each size values of x.
func mapChunks(x []float64, size int, f func([]float64) []float64) (joined []float64) {
	if size == len(x) {
		return f(x)
	}
	for chunk := range slices.Chunk(x, size) {
		joined = append(joined, f(chunk)...)
	}
	return joined
}

// multiply sets scores to X·theta and then to H·scores, and sets sums to Xᵀ·scores.
// It leaves out each of these whose theta, h or sums is nil.
func (d design) multiply(ctx context.Context, theta, scores []float64, h *curvature, sums []float64) error {
	p := pass{rows: d.rows, weights: theta, scores: scores, sums: sums}
	p.between = func(from, to int) {
		for k := 0; d.intercept && theta != nil && k < p.outputs(); k++ {
			floats.AddConst(p.part(theta, k)[d.width()], p.part(scores, k)[from:to])
		}
		if h != nil {
			h.applyTo(scores, from, to)
		}
	}
	clear(sums)
	err := d.run(ctx, p)
	for k := 0; d.intercept && sums != nil && k < p.outputs(); k++ {
		p.part(sums, k)[d.width()] = floats.Sum(p.part(scores, k))
	}
	return err
}

// bandRows is the number of rows of X that are written out at a time.
const bandRows = 1024

// eachBand visits all rows of X, in a matrix that it may overwrite.
func (d design) eachBand(ctx context.Context, visit func(band *linalg.Dense, first int) error) error {
	room := linalg.NewDense(min(d.rows, bandRows), d.parameters())
	for first := 0; first < d.rows; first += bandRows {
		count := min(bandRows, d.rows-first)
		band := room.Slice(0, count, 0, d.parameters())
		if err := d.fill(ctx, band.Slice(0, count, 0, d.width()), first); err != nil {
			return err
		}
		for i := 0; d.intercept && i < band.Panels()*linalg.Lanes; i++ {
			band.Set(i, d.width(), float64(min(1, max(0, count-i)))) // 0 in the padding
		}
		if err := visit(band, first); err != nil {
			return err
		}
	}
	return nil
}

// eachRange visits all rows of X, some at a time. Meanwhile row writes the one of a given number over zeros.
func (d design) eachRange(ctx context.Context, visit func(from, to int, row func(x []float64, i int)) error) error {
	features, ok := d.features.(held)
	if !ok {
		return d.eachBand(ctx, func(band *linalg.Dense, first int) error {
			count, _ := band.Dims()
			return visit(first, first+count, func(x []float64, i int) { band.CopyRow(x, i-first) })
		})
	}
	row := func(x []float64, i int) {
		if features.copyRow(x, i); d.intercept {
			x[d.width()] = 1
		}
	}
	const most = 32 * bandRows
	for first := 0; first < d.rows; first += most {
		if err := visit(first, min(d.rows, first+most), row); err != nil {
			return err
		}
	}
	return nil
}
