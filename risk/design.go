package risk

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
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

// scores returns X·theta.
func (d design) scores(ctx context.Context, theta []float64) ([]float64, error) {
	w, bias := splitBias(theta, d.parameters(), d.width())
	scores, err := d.apply(ctx, w)
	if err == nil && d.intercept {
		addBias(scores, bias)
	}
	return scores, err
}

// gradient returns Xᵀ·v.
func (d design) gradient(ctx context.Context, v []float64) ([]float64, error) {
	w, err := d.adjoint(ctx, v)
	if err != nil || !d.intercept {
		return w, err
	}
	return joinBias(w, totals(v, d.rows)), nil
}

const (
	// bandRows is the number of rows of X that are written out at a time.
	bandRows = 1024
	// longPass is the rows × width² from which a pass over them takes a second, and reports its progress.
	longPass = 1e11
)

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
		if float64(d.stored())*float64(d.width()) > longPass {
			job.Progress(ctx, "forming the equations", float64(first)/float64(d.rows))
		}
		if err := visit(band, first); err != nil {
			return err
		}
	}
	return nil
}

// normal returns Xᵀ·H·X, which has a row for each parameter of each coupled output.
// It is made definite where only the coupling makes it singular.
func (d design) normal(ctx context.Context, h *curvature) (*linalg.Symmetric, error) {
	if h.q != nil {
		return d.coupledNormal(ctx, h)
	}
	normal := linalg.NewSymmetric(d.parameters())
	return normal, d.eachBand(ctx, func(band *linalg.Dense, first int) error {
		band.Scale(h.root[first:], nil)
		return normal.AddProduct(ctx, 1, band.T(), band)
	})
}

// coupledNormal uses H = diag(root²) − z·zᵀ, where z = root·q in each row.
func (d design) coupledNormal(ctx context.Context, h *curvature) (*linalg.Symmetric, error) {
	size, outputs := d.parameters(), h.outputs()
	normal, room := linalg.NewSymmetric(size*outputs), linalg.NewDense(min(d.rows, bandRows), size*outputs)
	z := h.rooted(h.q)
	err := d.eachBand(ctx, func(band *linalg.Dense, first int) error {
		count, _ := band.Dims()
		par.For(band.Panels(), func(p int) {
			factors := make([]float64, linalg.Lanes)
			for c := range outputs {
				lines := room.Panel(p)[c*size*linalg.Lanes:][:size*linalg.Lanes]
				copy(lines, band.Panel(p))
				clear(factors[copy(factors, z[c*d.rows+first:][p*linalg.Lanes:count]):])
				for line := range slices.Chunk(lines, linalg.Lanes) {
					simd.For[float64]().Multiply(line, factors)
				}
			}
		})
		wide := room.Slice(0, count, 0, size*outputs)
		return normal.AddProduct(ctx, -1, wide.T(), wide)
	})
	balanceBlocks(normal, size, outputs)
	holdCommonShift(normal, size, outputs)
	return normal, err
}

// balanceBlocks sets each block on the diagonal to minus the sum of the others in its row, since the rows of H
// sum to 0. The difference of root² and z² would cancel where a class is nearly sure.
func balanceBlocks(normal *linalg.Symmetric, size, outputs int) {
	sums := make([]float64, outputs)
	for i := range size {
		for j := range i + 1 {
			clear(sums)
			for c := range outputs {
				for other := range c {
					entry := normal.At(c*size+i, other*size+j)
					sums[c], sums[other] = sums[c]-entry, sums[other]-entry
				}
			}
			for c, sum := range sums {
				normal.Set(c*size+i, c*size+j, sum)
			}
		}
	}
}

// holdCommonShift makes a normal matrix definite in the directions that a softmax ignores: adding
// the same to a parameter of every output. No step goes that way, so this changes none.
func holdCommonShift(normal *linalg.Symmetric, size, outputs int) {
	diagonal := normal.Diagonal()
	for j := range size {
		stiffness := 0.0
		for c := range outputs {
			stiffness += diagonal[c*size+j] / float64(outputs*outputs)
		}
		for c := range outputs {
			for other := range c + 1 {
				normal.Set(c*size+j, other*size+j, normal.At(c*size+j, other*size+j)+stiffness)
			}
		}
	}
}

// normalDiagonal returns the diagonal of Xᵀ·H·X.
func (d design) normalDiagonal(ctx context.Context, h *curvature) ([]float64, error) {
	weights := h.diagonal()
	if c, ok := d.features.(columns); ok {
		sums := c.sumRows(h.outputs(), func(row data.Vector, at int, sum []float64) {
			for k, x := range row.Values {
				sum[row.Column(k)] += weights[at] * x * x
			}
		})
		if d.intercept {
			sums = joinBias(sums, totals(weights, d.rows))
		}
		return sums, ctx.Err()
	}
	sums := make([]float64, h.outputs()*d.parameters())
	return sums, d.eachBand(ctx, func(band *linalg.Dense, first int) error {
		par.For(band.Panels(), func(p int) { floats.Mul(band.Panel(p), band.Panel(p)) })
		count, _ := band.Dims()
		part, err := linalg.MulVecs(ctx, band.T(), mapChunks(weights, d.rows, func(w []float64) []float64 { return w[first:][:count] }))
		floats.Add(sums, part)
		return err
	})
}
