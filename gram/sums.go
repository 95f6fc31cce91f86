package gram

import (
	"context"
	"math"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Sums evaluates f(x) = Σ cᵢ·k(x, xᵢ) at new rows, for several sets of
// coefficients over the same rows xᵢ. It is safe for concurrent use.
//
// Each new row goes to the first of several stages whose encoding can hold it,
// so its result does not depend on the other rows of its batch.
type Sums struct {
	kernel kernel.Kernel
	stages []func() stage
	single func() *singleTerms
	remote func() (*deviceSums, error)
}

// A Batch holds the sums of some rows. It is valid only during the call that it is passed to.
type Batch struct {
	// Rows holds the rows' positions in their set.
	Rows   []int
	sums   []float64
	stride int
	spare  *[]float64
}

// Output returns one output's sum for each of the batch's rows.
func (b Batch) Output(k int) []float64 { return b.sums[k*b.stride:][:len(b.Rows)] }

// Spare returns memory for n values, which lasts as long as the batch.
func (b Batch) Spare(n int) []float64 {
	*b.spare = simd.Grow(*b.spare, n)
	return *b.spare
}

// A stage evaluates those rows of d that it can hold, and returns the others.
type stage interface {
	run(ctx context.Context, d *data.Set, positions []int, visit func(Batch)) (left []int)
}

// exactTerms is the number of rows up to which sums are in float64 whatever
// the tolerance, since so few cost little beside reading the input.
const exactTerms = 256

// NewSums prepares the sums of a resolved kernel over rows. Coefficients has a
// row per output and a column per row. float32 is used only where its error in
// a sum is estimated to be below tolerance.
func NewSums(k kernel.Kernel, rows *data.Set, coefficients *data.Matrix, tolerance float64) (*Sums, error) {
	if _, err := simd.Current(); err != nil {
		return nil, data.Invalid("%w", err)
	}
	input := rows.Schema()
	rows, err := embed(k, rows)
	if err != nil {
		return nil, err
	}
	sums, cores := &Sums{kernel: k}, []kernel.Kernel{core(k)}
	add := func(build func() stage) { sums.stages = append(sums.stages, sync.OnceValue(build)) }
	if isLinear(cores[0]) {
		if rows, coefficients, err = collapse(rows, coefficients); err != nil {
			return nil, err
		}
		add(func() stage { return newWeightStage(rows.X) })
	}
	sums.single = sync.OnceValue(func() *singleTerms { return newSingleTerms(k, input, rows, coefficients) })
	sums.remote = sync.OnceValues(func() (*deviceSums, error) { return newDeviceSums(cores[0], rows, coefficients, tolerance) })
	if hasVectorPath(cores[0]) && rows.Len() > 0 {
		if rows.Len() > exactTerms && tolerance > 0 && !isLinear(cores[0]) {
			add(func() stage { return newStage(encodeGrid(cores, rows), cores[0], coefficients, tolerance) })
			add(func() stage { return newStage(encodeFloats[float32](cores, rows), cores[0], coefficients, tolerance) })
		}
		add(func() stage { return newStage(encodeFloats[float64](cores, rows), cores[0], coefficients, math.Inf(1)) })
	}
	add(func() stage {
		return newStage(encodePairs[float64](cores[0], rows), cores[0], coefficients, math.Inf(1))
	})
	for sums.stages[0]() == nil {
		sums.stages = sums.stages[1:]
	}
	return sums, nil
}

// collapse turns sums of the linear kernel into one term each: x·w.
func collapse(rows *data.Set, coefficients *data.Matrix) (*data.Set, *data.Matrix, error) {
	weights, err := Combine(coefficients, rows.X)
	if err != nil {
		return nil, nil, err
	}
	n := weights.Len()
	starts, index, ones := make([]int, n+1), make([]int32, n), make([]float64, n)
	for k := range n {
		starts[k+1], index[k], ones[k] = k+1, int32(k), 1
	}
	identity, err := data.NewSparse(n, starts, index, ones)
	return &data.Set{X: weights}, identity, err
}

// batchRows is the number of new rows in one task: one panel in float32.
const batchRows = 64

// Each calls visit with the sums of all rows of d, which must be finite, a
// batch at a time, from several goroutines at once.
func (s *Sums) Each(ctx context.Context, d *data.Set, visit func(Batch)) error {
	d, err := embed(s.kernel, d)
	if err != nil {
		return err
	}
	d = &data.Set{X: d.X, Text: d.Text, IDs: d.IDs} // each batch's subset copies only these
	if on := device.From(ctx); on != nil {
		return s.eachOn(ctx, on, d, visit)
	}
	par.Ranges(d.Len(), batchRows, func(from, to int) { s.run(ctx, d, data.Positions[int](from, to), visit) })
	return ctx.Err()
}

// run takes one batch through the stages.
func (s *Sums) run(ctx context.Context, d *data.Set, positions []int, visit func(Batch)) {
	for _, next := range s.stages {
		if len(positions) > 0 && ctx.Err() == nil && next() != nil {
			positions = next().run(ctx, d, positions, visit)
		}
	}
}
