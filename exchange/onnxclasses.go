package exchange

import (
	"slices"
	"strings"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/internal/onnx"
	"github.com/kernfit/kernfit/multiclass"
)

// classify adds a classifier's outputs, from those of its expansion.
func (g *graph) classify(outputs onnx.Value) (err error) {
	k, merit := len(g.classes), outputs
	switch {
	case k == 2:
		merit = g.by("Mul", outputs, 0, 1)
	case g.pairwise:
		merit = g.vote(outputs)
	}
	var probabilities onnx.Value
	if c := g.calibration; c != nil {
		if probabilities = g.calibrated(c, outputs); !c.BaseLabels {
			if merit, err = g.decide(c, probabilities); err != nil {
				return err
			}
		}
	} else if g.logistic {
		probabilities = g.Op("Softmax", merit)
	}
	names := make([]string, k)
	for c, name := range g.classes {
		names[c] = strings.ToValidUTF8(name, "\uFFFD")
	}
	g.Output("prediction", g.Op("Gather", g.Strings(names), g.flat(g.With("ArgMax", "axis", 1, merit))), onnx.String)
	if k == 2 {
		g.Output("score", g.flat(outputs), onnx.Double)
	} else {
		g.Output("scores", merit, onnx.Double, k)
	}
	if probabilities != "" {
		g.Output("probabilities", probabilities, onnx.Double, k)
	}
	return nil
}

// sides returns a matrix with a row for each pair: 1 at its later class, and −1 at the other.
func (g *graph) sides() onnx.Value {
	pairs := multiclass.Pairs(len(g.classes))
	return g.Matrix(len(pairs), len(g.classes), func(p, c int) float64 { return indicator(c == pairs[p][1]) - indicator(c == pairs[p][0]) })
}

// vote is [multiclass.Vote]. Class c starts with the pairs in which it comes first, and loses each whose score is positive.
func (g *graph) vote(scores onnx.Value) onnx.Value {
	k, sides := len(g.classes), g.sides()
	start := make([]float64, k)
	for c := range start {
		if start[c] = float64(k - 1 - c); g.precedence != nil {
			start[c] -= float64(g.precedence[c]) / float64(3*k)
		}
	}
	points := g.by("Add", g.Op("MatMul", g.With("Cast", "to", int(onnx.Double), g.by("Greater", scores, 0)), sides), start...)
	if g.precedence != nil {
		return points
	}
	sums := g.Op("MatMul", scores, sides)
	return g.Op("Add", points, g.Op("Div", sums, g.by("Mul", g.by("Add", g.Op("Abs", sums), 1), 3)))
}

func (g *graph) calibrated(c *calibrate.Model, outputs onnx.Value) onnx.Value {
	pairs := multiclass.Pairs(len(g.classes))
	if !g.pairwise {
		outputs = g.Op("MatMul", outputs, g.Op("Transpose", g.sides()))
	}
	slopes, offsets := make([]float64, len(pairs)), make([]float64, len(pairs))
	for p, s := range c.Sigmoids {
		slopes[p], offsets[p] = s.Slope, s.Offset
	}
	// The outputs are positive for the later class, and the sigmoids are for the first.
	first := g.Op("Div", g.Doubles(1), g.by("Add", g.Op("Exp", g.by("Sub", g.by("Mul", outputs, slopes...), offsets...)), 1))
	if len(pairs) == 1 {
		return g.by("Add", g.by("Mul", first, 1, -1), 0, 1)
	}
	p := g.couple(g.by("Min", g.by("Max", first, calibrate.MinPairwise), 1-calibrate.MinPairwise))
	if p = g.by("Max", p, 0); c.Sharpness != 0 {
		p = g.by("Pow", p, c.Sharpness)
	}
	return g.Op("Div", p, g.total(p))
}

// couple returns a multiple of the probabilities of [calibrate.Coupler]. The minimum of pᵀQp under Σp = 1
// has (Q + 11ᵀ)·p ∝ 1. That matrix is positive definite, so Gauss–Jordan elimination needs no pivoting.
func (g *graph) couple(first onnx.Value) onnx.Value {
	k, pairs := len(g.classes), multiclass.Pairs(len(g.classes))
	// Entry (i, j) of r is the probability of i given i or j. The diagonal and one more column are 0.
	all := g.join(first, g.Op("Sub", g.Doubles(1), first), g.by("Mul", g.pick(first, 0).Value, 0))
	wins := slices.Repeat([]int{2 * len(pairs)}, k*(k+1))
	losses := slices.Clone(wins)
	for p, pair := range pairs {
		above, below := pair[0]*(k+1)+pair[1], pair[1]*(k+1)+pair[0]
		wins[above], wins[below], losses[above], losses[below] = p, len(pairs)+p, len(pairs)+p, p
	}
	square := func(at []int) onnx.Value { return g.Op("Reshape", g.pick(all, at...).Value, g.Ints(0, k, k+1)) }
	r, transposed := square(wins), square(losses)
	identity := g.Matrix(k, k+1, func(i, j int) float64 { return indicator(i == j) })
	diagonal := g.Op("Mul", g.total(g.Op("Mul", transposed, transposed)), identity)
	system := g.by("Add", g.Op("Sub", diagonal, g.Op("Mul", r, transposed)), 1)
	for i := range k {
		row := g.With("Gather", "axis", 1, system, g.Ints(i))
		row = g.Op("Div", row, g.pick(row, i).Value)
		multiples := g.Op("Sub", g.pick(system, i).Value, g.pick(identity, i).Value)
		system = g.Op("Sub", system, g.Op("Mul", multiples, row))
	}
	return g.Op("Squeeze", g.pick(system, k).Value, g.Ints(2))
}

// decide gives each class the merit that the calibration's rule does.
func (g *graph) decide(c *calibrate.Model, p onnx.Value) (onnx.Value, error) {
	k := len(g.classes)
	switch {
	case len(c.Settings.Cost) > 0:
		costs, err := c.Costs()
		if err != nil {
			return "", err
		}
		return g.Op("MatMul", p, g.Matrix(k, k, func(actual, chosen int) float64 { return -costs[chosen*k+actual] })), nil
	case c.Settings.Decides():
		positive, lift := c.PositiveClass(), make([]float64, k)
		lift[positive] = 2
		short := g.by("Less", g.pick(p, positive).Value, c.Threshold)
		return g.Op("Where", short, g.by("Sub", p, lift...), g.by("Add", p, lift...)), nil
	}
	return p, nil
}
