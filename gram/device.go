package gram

import (
	"context"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A deviceForm is a kernel as a device takes it: maps that the CPU applies to the rows, and then one formula.
type deviceForm struct {
	maps    []embedder
	formula kernel.Formula
	steps   []device.Step
}

// deviceFormOf says why where k has no such form.
func deviceFormOf(k kernel.Kernel) (f deviceForm, err error) {
	switch k := k.(type) {
	case kernel.Embedding:
		f, err = deviceFormOf(k.Inner())
		f.maps = slices.Insert(f.maps, 0, mapOf(k))
		return f, err
	case kernel.Composite:
		if len(k.Parts()) != 1 || k.Rule().Join == kernel.Cosine || hasPole(core(k.Parts()[0])) {
			break
		}
		if f, err = deviceFormOf(k.Parts()[0]); err != nil {
			return f, err
		}
		f.formula = kernel.Form{Of: f.formula.Form().Of, Steps: slices.Concat(f.formula.Form().Steps, k.Rule().Steps)}
	case kernel.Formula:
		f.formula = k
	}
	if f.formula == nil || f.formula.Form().Of == kernel.ChiSquared {
		return f, noDeviceForm(reflect.TypeOf(k).String(), "it is not one function of the dot product or of the distance")
	}
	f.steps, err = deviceSteps(reflect.TypeOf(k).String(), f.formula.Form().Steps)
	return f, err
}

func noDeviceForm(name, reason string) error {
	return data.Invalid("%s cannot run on the GPU, since %s; use the CPU", name, reason)
}

// deviceSteps translates the steps of the named kernel.
func deviceSteps(name string, steps []kernel.Step) (all []device.Step, err error) {
	add := func(op device.Op, a, b float64) { all = append(all, device.Step{Op: op, A: a, B: b}) }
	for _, step := range steps {
		switch s := step.(type) {
		case kernel.Affine:
			add(device.Affine, s.Scale, s.Offset)
		case kernel.Exp:
			add(device.Exp, s.Rate, 0)
		case kernel.Sqrt:
			add(device.Sqrt, 0, 0)
		case kernel.Power:
			add(device.Power, float64(s.Degree), 0)
		case kernel.Squash:
			add(device.Tanh, 0, 0)
		case kernel.Log1p:
			add(device.Log1p, 0, 0)
		case kernel.Within:
			add(device.Within, float64(s), 0)
		case kernel.Damped:
			add(device.Keep, vanished, 0)
			for _, c := range slices.Backward(s) {
				add(device.Horner, c, 0)
			}
			add(device.Damp, 0, 0)
		default:
			return nil, noDeviceForm(name, "its step "+reflect.TypeOf(s).String()+" has no device code")
		}
	}
	if len(all) > device.MostSteps {
		return nil, noDeviceForm(name, "its formula has too many steps")
	}
	return all, nil
}

// deviceSparseCost is sparseCost on a device, which merges the two rows of each entry. It is an estimate.
const deviceSparseCost = 32

// encodeForDevice is [encodeFloats] for formulas.
func encodeForDevice[T Float](formulas []kernel.Kernel, d *data.Set) *encoded[T] {
	e := encodeFloats[T](formulas, d)
	if e != nil && e.export().Starts != nil && deviceSparseCost*d.X.Stored() > d.Len()*d.X.Width() {
		if full := usable(encodeDense[T](formulas, formOf(formulas[0]).Of, d), formulas); full != nil {
			return full
		}
	}
	return e
}

// An exporter is a store that a device can compute on.
type exporter interface{ export() *device.Rows }

func (e *encoded[T]) export() *device.Rows { return e.store.(exporter).export() }

func (s *dense[T]) export() *device.Rows {
	return &device.Rows{
		Size: simd.Size[T](), Values: simd.As[byte](s.words), Bias: simd.As[byte](s.rowBias),
		Depth: s.depth, Stride: s.stride, Differences: s.differences, Scale: float64(s.scale),
	}
}

func (s *sparse[T]) export() *device.Rows {
	rows := &device.Rows{
		Size: simd.Size[T](), Values: simd.As[byte](s.values), Bias: simd.As[byte](s.bias),
		Depth: int(math.Ceil(s.depth)), Starts: s.starts, Index: s.index, Scale: 1,
	}
	if s.of == kernel.SquaredDistance {
		rows.Scale = -2
	}
	return rows
}

// familyOn is [NewFamily], once the rows have been embedded.
func familyOn(ctx context.Context, on device.Device, cores []kernel.Kernel, d *data.Set, originals func() []int32) ([]*Matrix, error) {
	forms, formulas := make([]deviceForm, len(cores)), make([]kernel.Kernel, len(cores))
	var err error
	for i, k := range cores {
		if forms[i], err = deviceFormOf(k); err != nil {
			return nil, err
		}
		formulas[i] = forms[i].formula
	}
	if d, err = applyMaps(forms[0].maps, d); err != nil {
		return nil, err
	}
	singles := attach(on, forms, operators(ctx, encodeForDevice[float32](formulas, d), formulas, Options{}))
	doubles := sync.OnceValue(func() []*Operator[float64] {
		if e := encodeForDevice[float64](formulas, d); e != nil {
			return attach(on, forms, operators(ctx, e, formulas, Options{}))
		}
		return operators(ctx, encodeDouble(formulas, d), formulas, Options{}) // rows so extreme that they go pair by pair
	})
	return newMatrices(d, singles, doubles, originals), nil
}

// attach gives a device to operators that share their rows.
func attach[T Float](on device.Device, forms []deviceForm, all []*Operator[T]) []*Operator[T] {
	if all[0] != nil {
		rows := all[0].rows.(exporter).export()
		for i, o := range all {
			o.remote = &remote{on, rows, forms[i].steps}
		}
	}
	return all
}

// A remote is an operator's part on a device.
type remote struct {
	device.Device
	rows  *device.Rows
	steps []device.Step
}

func (r *remote) block(rows, columns []int32) device.Block {
	return device.Block{Left: r.rows, Right: r.rows, Rows: rows, Columns: columns, Steps: r.steps}
}

// offloads reports whether a device repays some entries and the copying of some bytes. The rest stays on the CPU.
func (o *Operator[T]) offloads(entries, bytes int) bool {
	return o.remote != nil && entries > 0 && o.remote.Repays(float64(entries)*o.Cost(), bytes)
}

// addProduct is [Operator.AddProduct].
func (r *remote) addProduct(ctx context.Context, out []float64, rows, columns []int32, weights []float64) error {
	return r.AddProduct(ctx, out, r.block(rows, columns), device.Weights{Outputs: 1, Values: weights[:len(columns)]})
}

// squareRemotely is [Operator.Square].
func (o *Operator[T]) squareRemotely(ctx context.Context, out []T, stride int, rows []int32, known int) error {
	lines := out[known*stride : (len(rows)-1)*stride+len(rows)]
	err := o.remote.Tile(ctx, simd.As[byte](lines), stride, o.remote.block(rows, rows[known:]))
	for r := range known {
		for c := known; c < len(rows); c++ {
			out[r*stride+c] = out[c*stride+r]
		}
	}
	return err
}
