package exchange

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/onnx"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/spec"
)

// WriteONNX writes m, with its numeric preparation and its calibration, as an
// ONNX model of standard operators (opset 13). The input X has a row of doubles
// for each row, in the order of the model's columns. All arithmetic is in float64,
// since float32 cannot tell apart values such as timestamps. If m cannot be expressed, nothing is written.
//
// The outputs are those of prediction, score, scores, probabilities, lower,
// upper and novel that the model has. The metadata holds its spec, columns and classes.
func WriteONNX(w io.Writer, m model.Model, o Options) error {
	p, err := takeApart(m, "ONNX", o)
	if err != nil {
		return err
	}
	if x := p.expansion.Rows.X; x.IsHollow() && x.Width() > widestHollow {
		return p.refuse("rows of %d columns that are mostly empty, since its tensors are dense. LIBSVM can", p.input.Width)
	}
	g := &graph{parts: p}
	x := rows{g.Input("X", p.input.Width), p.input.Width}
	for _, t := range p.transforms {
		if x, err = g.transform(t, x); err != nil {
			return err
		}
	}
	scores, err := g.sums(x)
	if err != nil {
		return err
	}
	switch p.task {
	case model.Classification:
		err = g.classify(scores)
	case model.Regression:
		g.regress(scores)
	default:
		g.Output("score", g.flat(scores), onnx.Double)
		g.Output("novel", g.flat(g.Op("Less", scores, g.Doubles(p.slack))), onnx.Bool)
	}
	if err = errors.Join(err, g.describe(m)); err != nil {
		return err
	}
	if err = g.Write(w, "kernfit"); errors.Is(err, onnx.ErrTooLarge) {
		return p.refuse("%v; kernfit reduce makes it smaller", err)
	}
	return err
}

// widestHollow is the width of mostly empty rows at which one dense row of input takes 128 MiB.
const widestHollow = 1 << 24

// A graph states a model in ONNX's operators. Its tensors have a row for each row of input.
type graph struct {
	onnx.Graph
	*parts
}

// rows is a matrix of the graph, with its number of columns.
type rows struct {
	onnx.Value
	width int
}

func (g *graph) describe(m model.Model) error {
	g.Note("spec", spec.Format(m.Estimator()))
	return errors.Join(g.list("columns", g.input.Names()), g.list("classes", g.classes), g.list("targets", g.input.Targets))
}

// list adds names, if there are any, to the metadata.
func (g *graph) list(key string, names []string) error {
	text, err := json.Marshal(names)
	if names != nil {
		g.Note(key, string(text))
	}
	return err
}

// flat turns a matrix of one column into a vector.
func (g *graph) flat(v onnx.Value) onnx.Value { return g.Op("Squeeze", v, g.Ints(1)) }

// by applies an operator to v and a constant, which has one value or one per column.
func (g *graph) by(op string, v onnx.Value, constant ...float64) onnx.Value {
	return g.Op(op, v, g.Doubles(constant...))
}

// total sums the last axis, and keeps it.
func (g *graph) total(v onnx.Value) onnx.Value { return g.Op("ReduceSum", v, g.Ints(-1)) }

func (g *graph) pick(x onnx.Value, columns ...int) rows {
	return rows{g.With("Gather", "axis", -1, x, g.Ints(columns...)), len(columns)}
}

func (g *graph) join(parts ...onnx.Value) onnx.Value { return g.With("Concat", "axis", 1, parts...) }

func (g *graph) affine(x rows, origin, factor []float64) rows {
	return rows{g.by("Mul", g.by("Sub", x.Value, origin...), factor...), x.width}
}

func (g *graph) transform(t prep.Transform, x rows) (rows, error) {
	switch t := t.(type) {
	case prep.Raw:
	case *prep.Encoding:
		x = g.encode(x, t)
	case *prep.Affine:
		x = g.affine(x, t.Origin, t.Factor)
	case *prep.Compression:
		x.Value = g.compress(x.Value, t)
		return g.transform(t.Then, x)
	case *prep.Projection:
		x = g.project(g.affine(x, t.Scale.Origin, t.Scale.Factor).Value, t)
	case *prep.Monomials:
		x = g.monomials(x, t.Degree)
	default:
		return x, g.refuse("%s", stepName(t))
	}
	return x, nil
}

func (g *graph) encode(x rows, e *prep.Encoding) rows {
	if len(e.Used) > 0 {
		x = g.pick(x.Value, e.Used...)
	}
	if len(e.Fill) == 0 {
		return x
	}
	for _, sentinel := range e.Input.Sentinels() {
		x.Value = g.Op("Where", g.by("Equal", x.Value, sentinel), g.Doubles(math.NaN()), x.Value)
	}
	present := g.Op("Equal", x.Value, x.Value) // NaN alone differs from itself
	if x.Value = g.Op("Where", present, x.Value, g.Doubles(e.Fill...)); len(e.Flagged) == 0 {
		return x
	}
	flags := g.pick(g.Op("Where", present, g.Doubles(0), g.Doubles(1)), e.Flagged...)
	return rows{g.join(x.Value, flags.Value), x.width + flags.width}
}

// compress writes asinh by its logarithm, since onnxruntime has Asinh for float32 only.
func (g *graph) compress(x onnx.Value, c *prep.Compression) onnx.Value {
	spread := make([]float64, len(c.Spread))
	for j, s := range c.Spread {
		if spread[j] = s; s == 0 {
			spread[j] = 1
		}
	}
	x = g.by("Div", g.by("Sub", x, c.Median...), spread...)
	root := g.Op("Sqrt", g.by("Add", g.Op("Mul", x, x), 1))
	asinh := g.Op("Mul", g.Op("Sign", x), g.Op("Log", g.Op("Add", g.Op("Abs", x), root)))
	return g.Op("Where", g.by("Equal", g.Doubles(c.Spread...), 0), x, asinh)
}

func (g *graph) project(x onnx.Value, p *prep.Projection) rows {
	axes := g.Matrix(len(p.Mixed), p.Axes.Len(), func(j, k int) float64 { return p.Axes.Row(k).At(j) })
	components := g.Op("MatMul", g.pick(x, p.Mixed...).Value, axes)
	if len(p.Passed) > 0 {
		components = g.join(components, g.pick(x, p.Passed...).Value)
	}
	return rows{components, p.Axes.Len() + len(p.Passed)}
}

// monomials multiplies degree columns for each product. Shorter products are padded with a column of ones.
func (g *graph) monomials(x rows, degree int) rows {
	factors := make([][]int, degree)
	var extend func(prefix []int, first int)
	extend = func(prefix []int, first int) {
		for j := first; j < x.width && len(prefix) < degree; j++ {
			product := slices.Concat(prefix, []int{j})
			for k, column := range slices.Concat(product, slices.Repeat([]int{x.width}, degree-len(product))) {
				factors[k] = append(factors[k], column)
			}
			extend(product, j)
		}
	}
	extend(nil, 0)
	padded := g.join(x.Value, g.ones(x.Value))
	out := g.pick(padded, factors[0]...)
	for _, columns := range factors[1:] {
		out.Value = g.Op("Mul", out.Value, g.pick(padded, columns...).Value)
	}
	return out
}

// ones returns a column with a 1 for each row of x.
func (g *graph) ones(x onnx.Value) onnx.Value { return g.by("Pow", g.pick(x, 0).Value, 0) }

func (g *graph) regress(values onnx.Value) {
	output := func(name string, v onnx.Value) {
		if targets := g.expansion.Outputs(); targets > 1 {
			g.Output(name, v, onnx.Double, targets)
		} else {
			g.Output(name, g.flat(v), onnx.Double)
		}
	}
	output("prediction", values)
	if c := g.calibration; c != nil {
		radius := g.Doubles(c.Radius)
		if w := c.Growth; w != nil {
			radius = g.Op("Mul", radius, g.by("Max", g.by("Add", g.by("Mul", values, w.Slope), w.Offset), w.Least))
		}
		output("lower", g.Op("Sub", values, radius))
		output("upper", g.Op("Add", values, radius))
	}
}

// indicator is 1 where a condition holds, and else 0.
func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
