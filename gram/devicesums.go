package gram

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// deviceRows returns how many new rows go to a device at a time, if each takes some numbers.
func deviceRows(numbers int) int { return max(batchRows, min(1<<16, 1<<24/numbers)) }

// deviceSums are [Sums] on a device. They have a stage for each precision that is accurate enough.
type deviceSums struct {
	deviceForm
	weights device.Weights
	stages  []func() deviceStage
}

// A deviceStage is a [stage] on a device.
type deviceStage func(ctx context.Context, on device.Device, d *data.Set, positions []int, visit func(Batch)) (left []int, err error)

// newDeviceSums returns nil for the linear kernel and for no rows, whose sums cost less than copying.
func newDeviceSums(k kernel.Kernel, rows *data.Set, coefficients *data.Matrix, tolerance float64) (*deviceSums, error) {
	if isLinear(k) || rows.Len() == 0 {
		return nil, nil
	}
	form, err := deviceFormOf(k)
	if err != nil {
		return nil, err
	}
	if rows, err = applyMaps(form.maps, rows); err != nil {
		return nil, err
	}
	s := &deviceSums{deviceForm: form, weights: device.Weights{Outputs: coefficients.Len()}}
	s.weights.Starts, s.weights.Index, s.weights.Values = coefficients.Arrays()
	if rows.Len() > exactTerms && tolerance > 0 {
		s.stages = append(s.stages, sync.OnceValue(func() deviceStage { return newDeviceStage[float32](s, rows, coefficients, tolerance) }))
	}
	s.stages = append(s.stages, sync.OnceValue(func() deviceStage { return newDeviceStage[float64](s, rows, coefficients, math.Inf(1)) }))
	return s, nil
}

// newDeviceStage returns nil where [newStage] does.
func newDeviceStage[T Float](s *deviceSums, rows *data.Set, coefficients *data.Matrix, tolerance float64) deviceStage {
	e := encodeForDevice[T]([]kernel.Kernel{s.formula}, rows)
	if newStage(e, s.formula, coefficients, tolerance) == nil {
		return nil
	}
	terms := device.Block{Right: e.export(), Columns: data.Positions[int32](0, rows.Len()), Steps: s.steps}
	return func(ctx context.Context, on device.Device, d *data.Set, positions []int, visit func(Batch)) (left []int, err error) {
		for some := range slices.Chunk(positions, deviceRows(s.weights.Outputs+terms.Right.Depth)) {
			b, encoded, held := terms, e.Encode(nil, d.Subset(some)), []int(nil)
			for k, position := range some {
				if encoded.Fits(k) {
					b.Rows, held = append(b.Rows, int32(k)), append(held, position)
				} else {
					left = append(left, position)
				}
			}
			b.Left = encoded.(exporter).export()
			sums := make([]float64, s.weights.Outputs*len(held))
			if err := on.AddProduct(ctx, sums, b, s.weights); err != nil {
				return nil, err
			}
			par.Ranges(len(held), batchRows, func(from, to int) {
				room := borrow[float64]()
				defer room.release()
				visit(Batch{held[from:to], sums[from:], len(held), &room.extra})
			})
		}
		return left, nil
	}
}

// eachOn is [Sums.Each] for embedded rows. Those that no stage on the device can hold go to the CPU's.
func (s *Sums) eachOn(ctx context.Context, on device.Device, d *data.Set, visit func(Batch)) error {
	sums, err := s.remote()
	if err != nil {
		return err
	}
	left := data.Positions[int](0, d.Len())
	if sums != nil {
		if left, err = sums.run(ctx, on, d, left, visit); err != nil {
			return err
		}
	}
	par.Ranges(len(left), batchRows, func(from, to int) { s.run(ctx, d, left[from:to], visit) })
	return ctx.Err()
}

func (s *deviceSums) run(ctx context.Context, on device.Device, d *data.Set, positions []int, visit func(Batch)) (left []int, err error) {
	d, err = applyMaps(s.maps, d)
	for _, next := range s.stages {
		if err == nil && len(positions) > 0 && next() != nil {
			positions, err = next()(ctx, on, d, positions, visit)
		}
	}
	return positions, err
}

// offload takes the plain sums of some queries on the context's device, and returns those that are still
// to be answered. Narrow points stay on the CPU, which skips most of them.
func (q *questions) offload(ctx context.Context, rows []int32) ([]int32, error) {
	on := device.From(ctx)
	if on == nil || q.width <= boxedWidth {
		return rows, nil
	}
	steps, trusted := q.mapping.steps, 0.0
	if q.mapping.decay != 0 {
		steps, trusted = append(slices.Clip(steps), kernel.Exp{Rate: q.mapping.decay * math.Ln2}), math.Exp2(parzenBits-q.depth)
	}
	b := device.Block{
		Left: q.queries.export(), Right: q.export(), Columns: data.Positions[int32](0, len(q.order)),
		Sharpness: q.sharpness, Without: q.without,
	}
	var err error
	if b.Steps, err = deviceSteps("this window", steps); err != nil {
		return nil, err
	}
	w, means, left := q.deviceWeights(), make([]float64, q.outputs), []int32(nil)
	for b.Rows = range slices.Chunk(rows, deviceRows(w.Outputs)) {
		sums := make([]float64, w.Outputs*len(b.Rows))
		if err := on.AddProduct(ctx, sums, b, w); err != nil {
			return nil, err
		}
		for r, i := range b.Rows {
			if sums[r] < trusted {
				left = append(left, i)
				continue
			}
			for k := range means {
				means[k] = sums[(k+1)*len(b.Rows)+r] / max(sums[r], math.SmallestNonzeroFloat64)
			}
			q.visit(int(i), math.Log(sums[r]), means)
		}
	}
	return left, nil
}

func (p points) export() *device.Rows {
	return &device.Rows{Size: 8, Values: simd.As[byte](p.values), Depth: p.width, Stride: p.width, Differences: true}
}

// deviceWeights has the weights of the points, and then their products with each column of the values.
func (p *Parzen) deviceWeights() device.Weights {
	index, values := make([][]int32, 1+p.outputs), make([][]float64, 1+p.outputs)
	for block := range p.masses {
		from, weights := p.span(block)
		runs := []run[float64]{{-1, everyLine, weights}}
		if p.outputs > 0 {
			runs = append(runs, p.runs[block]...)
		}
		for _, r := range runs {
			for _, line := range r.lines[:len(r.weights)] {
				index[1+r.output] = append(index[1+r.output], int32(from)+line)
			}
			values[1+r.output] = append(values[1+r.output], r.weights...)
		}
	}
	w := device.Weights{Outputs: len(index), Starts: []int{0}, Index: slices.Concat(index...), Values: slices.Concat(values...)}
	for k := range index {
		w.Starts = append(w.Starts, w.Starts[k]+len(index[k]))
	}
	return w
}
