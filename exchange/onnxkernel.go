package exchange

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/onnx"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// sums returns the expansion's outputs at x.
func (g *graph) sums(x rows) (onnx.Value, error) {
	e := g.expansion
	k, x, support, err := g.embed(e.Kernel, x, e.Rows)
	if err != nil {
		return "", err
	}
	terms, weights := x.Value, e.Coefficients
	if _, linear := k.(kernel.Linear); linear {
		weights, err = gram.Combine(weights, support.X)
	} else {
		terms, err = g.kernel(k, x, support)
		x.width = support.Len()
	}
	if err != nil {
		return "", err
	}
	columns := g.Matrix(x.width, e.Outputs(), func(i, output int) float64 { return weights.Row(output).At(i) })
	return g.by("Add", g.Op("MatMul", terms, columns), e.Bias...), nil
}

// embed takes x and the support rows through the maps that k starts with, and returns the kernel behind them.
func (g *graph) embed(k kernel.Kernel, x rows, support *data.Set) (_ kernel.Kernel, _ rows, _ *data.Set, err error) {
	switch k := k.(type) {
	case kernel.ARD:
		return g.embed(k.AsRescale(), x, support)
	case kernel.Rescale:
		x = g.affine(x, k.Origin, k.Factor)
	case kernel.Untie:
		if t := k.Ties; t != nil {
			strays := g.Op("MatMul", x.Value, g.Matrix(t.Width(), t.Len(), func(j, tie int) float64 { return t.Row(tie).At(j) }))
			x = rows{g.join(x.Value, strays), x.width + t.Len()}
		}
	case kernel.Clip:
		length := g.Op("Sqrt", g.total(g.Op("Mul", x.Value, x.Value)))
		x.Value = g.Op("Div", x.Value, g.by("Max", g.by("Div", length, k.Length), 1))
	case kernel.On:
		x = g.pick(x.Value, k.Positions...)
	default:
		return k, x, support, nil
	}
	embedding := k.(kernel.Embedding)
	if support, err = embedding.Embed(support); err != nil {
		return nil, x, nil, err
	}
	return g.embed(embedding.Inner(), x, support)
}

// kernel returns k between each row of x and each support row.
func (g *graph) kernel(k kernel.Kernel, x rows, support *data.Set) (onnx.Value, error) {
	k, x, support, err := g.embed(k, x, support)
	if err != nil {
		return "", err
	}
	var (
		v     onnx.Value
		steps []kernel.Step
	)
	switch k := k.(type) {
	case kernel.Formula:
		v, steps = g.statistic(k.Form().Of, x, support.X), k.Form().Steps
	case kernel.Composite:
		if v, err = g.composite(k, x, support); err != nil {
			return "", err
		}
		steps = k.Rule().Steps
	}
	for _, step := range steps {
		if v != "" {
			v = g.step(step, v)
		}
	}
	if v == "" {
		return "", g.refuse("the kernel %s", spec.FormatKernel(k))
	}
	return v, nil
}

// composite, statistic and step return no value for what ONNX lacks.
func (g *graph) composite(k kernel.Composite, x rows, support *data.Set) (v onnx.Value, _ error) {
	op, known := map[kernel.Join]string{kernel.Add: "Add", kernel.Multiply: "Mul"}[k.Rule().Join]
	if !known {
		return "", nil
	}
	if len(k.Parts()) == 0 {
		return g.by("Mul", g.ones(x.Value), slices.Repeat([]float64{indicator(op == "Mul")}, support.Len())...), nil
	}
	for n, part := range k.Parts() {
		term, err := g.kernel(part, x, support)
		if err != nil {
			return "", err
		}
		if n > 0 {
			term = g.Op(op, v, term)
		}
		v = term
	}
	return v, nil
}

func (g *graph) statistic(of kernel.Statistic, x rows, support *data.Matrix) onnx.Value {
	switch of {
	case kernel.Dot:
		return g.Op("MatMul", x.Value, g.Matrix(x.width, support.Len(), func(j, i int) float64 { return support.Row(i).At(j) }))
	case kernel.SquaredDistance:
		return g.squaredDistances(x, support)
	}
	return ""
}

// squaredDistances is ‖x‖² − 2x·z + ‖z‖² about the mean of the support rows z, so that an offset costs no digits.
func (g *graph) squaredDistances(x rows, support *data.Matrix) onnx.Value {
	mean, _ := support.Moments(nil)
	mean = append(mean, make([]float64, max(0, x.width-len(mean)))...)
	norms := make([]float64, support.Len())
	doubled := g.Matrix(x.width, support.Len(), func(j, i int) float64 {
		z := support.Row(i).At(j) - mean[j]
		norms[i] += z * z
		return -2 * z
	})
	centred := g.by("Sub", x.Value, mean...)
	return g.Op("Add", g.by("Add", g.Op("MatMul", centred, doubled), norms...), g.total(g.Op("Mul", centred, centred)))
}

func (g *graph) step(step kernel.Step, s onnx.Value) onnx.Value {
	switch step := step.(type) {
	case kernel.Affine:
		return g.by("Add", g.by("Mul", s, step.Scale), step.Offset)
	case kernel.Exp:
		return g.Op("Exp", g.by("Mul", s, step.Rate))
	case kernel.Sqrt:
		return g.Op("Sqrt", g.by("Max", s, 0))
	case kernel.Power:
		return g.by("Pow", s, float64(step.Degree))
	case kernel.RealPower:
		return g.by("Pow", s, step.Degree)
	case kernel.Squash:
		return g.Op("Tanh", s)
	case kernel.Log1p:
		return g.Op("Log", g.by("Add", s, 1))
	case kernel.Damped:
		polynomial := g.Doubles(0)
		for _, c := range slices.Backward(step) {
			polynomial = g.by("Add", g.Op("Mul", polynomial, s), c)
		}
		return g.Op("Mul", polynomial, g.step(kernel.Exp{Rate: -1}, s))
	}
	return ""
}
