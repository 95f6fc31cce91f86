package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/model"
)

// A joint is the normal distribution of a function at some rows.
type joint struct {
	mean       []float64
	covariance *linalg.Symmetric
	// size is the mean prior variance, which sets the covariance's rounding error.
	size float64
}

// jointAt returns the posterior of the only output at the rows of d, or with nil factors its prior.
// It refuses rows whose covariance would not fit in memory three times.
func (p *Posterior) jointAt(ctx context.Context, f *factors, d *data.Set) (j joint, err error) {
	if d, err = p.Mean.Rows.Schema().Align(d); err != nil {
		return j, err
	}
	n, kept := d.Len(), p.Mean.Rows.Len()
	if err := affordJoint(ctx, n, kept); err != nil {
		return j, err
	}
	if j.mean, err = p.Mean.Evaluate(ctx, d); err != nil {
		return j, err
	}
	j.covariance = linalg.NewSymmetric(n)
	if err := (prior{kernel: p.Mean.Kernel}).fill(ctx, j.covariance, d, 0); err != nil {
		return j, err
	}
	if j.size = stat.Mean(j.covariance.Diagonal(), nil); f == nil {
		j.mean = slices.Repeat(p.Mean.Bias, n)
		return j, nil
	}
	cross := linalg.NewDense(n, kept)
	if err := f.basis.Cross(ctx, cross, d); err != nil {
		return j, err
	}
	err = f.terms(ctx, cross, func(_ int, sign float64, m *linalg.Dense) {
		_ = j.covariance.AddProduct(ctx, sign, m, m.T()) // terms returns the context's error too
	})
	for i, variance := range j.covariance.Diagonal() {
		j.covariance.Set(i, i, max(0, variance))
	}
	return j, err
}

func affordJoint(ctx context.Context, rows, width int) error {
	if rows == 0 {
		return data.Invalid("the data has no rows")
	}
	return afford(ctx, 3*linalg.SymmetricBytes(rows)+linalg.DenseBytes(rows, width), fmt.Sprintf("the covariance of %d rows", rows), "use fewer rows")
}

// sample draws functions. Noise gives the variance of a measurement at each of some rows.
func (p *Posterior) sample(ctx context.Context, load func(context.Context) (*factors, error), at *data.Set, s model.Sampling, noise func(*data.Set) []float64) (drawn *data.Set, err error) {
	var f *factors
	if !s.Prior {
		if f, err = load(ctx); err != nil {
			return nil, err
		}
	}
	rows := cmp.Or(at, p.Mean.Rows)
	j, err := p.jointAt(ctx, f, rows)
	if err != nil {
		return nil, err
	}
	if s.Noise {
		j.covariance.AddDiagonal(noise(rows))
	}
	if drawn, err = j.draw(ctx, s, p.Input.TargetKind); err != nil || at != nil {
		return drawn, gram.ExplainPivot(err, rows)
	}
	return besideInputs(drawn, rows)
}

// draw returns a column for each draw. The first ones do not depend on how many follow.
func (j joint) draw(ctx context.Context, s model.Sampling, target data.Kind) (*data.Set, error) {
	n, count := len(j.mean), max(1, s.Count)
	const columnBytes = 256 // for its name, here and in the output
	bytes := int64(min(float64(count)*float64(8*n+columnBytes), math.MaxInt64/2))
	if err := afford(ctx, bytes, fmt.Sprintf("making %d draws at %d rows", count, n), "make fewer"); err != nil {
		return nil, err
	}
	matrix := stabiliser{size: j.size, fill: func(out *linalg.Symmetric) error { out.Copy(j.covariance); return nil }}
	root, err := matrix.factor(ctx, n)
	if err != nil {
		return nil, err
	}
	random, z := rand.New(rand.NewPCG(s.Seed, 3)), make([]float64, n)
	drawn, values := &data.Set{}, make([]float64, n*count)
	for k := 0; k < count && ctx.Err() == nil; k++ {
		for i := range z {
			z[i] = random.NormFloat64()
		}
		for i, deviation := range root.MulVec(z) {
			values[i*count+k] = j.mean[i] + deviation
		}
		drawn.Columns = append(drawn.Columns, data.Column{Name: "sample_" + strconv.Itoa(k+1), Kind: target})
	}
	drawn.X, err = data.NewDense(n, count, values)
	return drawn, cmp.Or(ctx.Err(), err)
}

// besideInputs puts the columns of the rows before those of the draws, for a caller who did not give the rows.
func besideInputs(drawn, rows *data.Set) (*data.Set, error) {
	both := &data.Set{Text: rows.Text, Columns: slices.Clone(rows.Columns)}
	for j := len(both.Columns); j < rows.X.Width(); j++ {
		both.Columns = append(both.Columns, data.Column{Name: rows.ColumnName(j)})
	}
	both.Columns = append(both.Columns, drawn.Columns...)
	width := len(both.Columns)
	values := make([]float64, rows.Len()*width)
	for i := range rows.Len() {
		rows.X.Row(i).AddTo(values[i*width:], 1)
		copy(values[i*width+rows.X.Width():], drawn.X.Row(i).Values)
	}
	var err error
	both.X, err = data.NewDense(rows.Len(), width, values)
	return both, err
}
