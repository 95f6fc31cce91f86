package exchange_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"google.golang.org/protobuf/encoding/protowire"
)

// This file is a small ONNX runtime, written from onnx.proto and the operators'
// documents, so that exports are checked where onnxruntime is not installed.

// A message holds the fields of a protocol buffer by number.
type message struct {
	numbers map[protowire.Number][]int
	parts   map[protowire.Number][]string
}

func decode(text string) message {
	m := message{map[protowire.Number][]int{}, map[protowire.Number][]string{}}
	for b := []byte(text); len(b) > 0; {
		field, kind, n := protowire.ConsumeTag(b)
		if b = b[n:]; kind == protowire.VarintType {
			value, n := protowire.ConsumeVarint(b)
			m.numbers[field], b = append(m.numbers[field], int(value)), b[n:]
		} else {
			value, n := protowire.ConsumeString(b)
			m.parts[field], b = append(m.parts[field], value), b[n:]
		}
	}
	return m
}

func (m message) at(field protowire.Number) message { return decode(m.parts[field][0]) }

// A tensor holds numbers, or positions in names.
type tensor struct {
	shape  []int
	values []float64
	names  []string
}

func size(shape []int) int {
	n := 1
	for _, dim := range shape {
		n *= dim
	}
	return n
}

func initializer(m message) tensor {
	const int64Type = 7
	t := tensor{shape: m.numbers[1], names: m.parts[6]}
	for k := range size(t.shape) {
		value := float64(k)
		if t.names == nil {
			word := binary.LittleEndian.Uint64([]byte(m.parts[9][0][8*k:][:8]))
			if value = math.Float64frombits(word); m.numbers[2][0] == int64Type {
				value = float64(int64(word))
			}
		}
		t.values = append(t.values, value)
	}
	return t
}

// runONNX returns the outputs for the input X. It panics on a shape that is not the declared one.
func runONNX(file string, x tensor) map[string]tensor {
	graph, known := decode(file).at(7), map[string]tensor{"X": x}
	for _, text := range graph.parts[5] {
		known[decode(text).parts[8][0]] = initializer(decode(text))
	}
	for _, text := range graph.parts[1] {
		node, attribute := decode(text), 0
		if node.parts[5] != nil {
			attribute = node.at(5).numbers[3][0]
		}
		var inputs []tensor
		for _, name := range node.parts[1] {
			inputs = append(inputs, known[name])
		}
		known[node.parts[2][0]] = operate(node.parts[4][0], attribute, inputs)
	}
	outputs := map[string]tensor{}
	for _, text := range graph.parts[12] {
		name, shape := decode(text).parts[1][0], []int{x.shape[0]}
		for _, dim := range decode(text).at(2).at(1).at(2).parts[1][1:] {
			shape = append(shape, decode(dim).numbers[1][0])
		}
		if outputs[name] = known[name]; !slices.Equal(shape, known[name].shape) {
			panic(fmt.Sprint(name, " has the shape ", known[name].shape, ", not ", shape))
		}
	}
	return outputs
}

func either(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

var elementwise = map[string]func(x []float64) float64{
	"Add":     func(x []float64) float64 { return x[0] + x[1] },
	"Sub":     func(x []float64) float64 { return x[0] - x[1] },
	"Mul":     func(x []float64) float64 { return x[0] * x[1] },
	"Div":     func(x []float64) float64 { return x[0] / x[1] },
	"Pow":     func(x []float64) float64 { return math.Pow(x[0], x[1]) },
	"Max":     slices.Max[[]float64],
	"Min":     slices.Min[[]float64],
	"Abs":     func(x []float64) float64 { return math.Abs(x[0]) },
	"Exp":     func(x []float64) float64 { return math.Exp(x[0]) },
	"Log":     func(x []float64) float64 { return math.Log(x[0]) },
	"Sqrt":    func(x []float64) float64 { return math.Sqrt(x[0]) },
	"Tanh":    func(x []float64) float64 { return math.Tanh(x[0]) },
	"Sign":    func(x []float64) float64 { return either(x[0] == 0, 0, math.Copysign(1, x[0])) },
	"Equal":   func(x []float64) float64 { return either(x[0] == x[1], 1, 0) },
	"Less":    func(x []float64) float64 { return either(x[0] < x[1], 1, 0) },
	"Greater": func(x []float64) float64 { return either(x[0] > x[1], 1, 0) },
	"Where":   func(x []float64) float64 { return either(x[0] != 0, x[1], x[2]) },
}

func operate(op string, axis int, in []tensor) tensor {
	x := in[0]
	switch op {
	case "Identity", "Cast":
	case "Squeeze":
		at := int(in[1].values[0])
		x.shape = slices.Concat(x.shape[:at], x.shape[at+1:])
	case "Reshape": // a 0 keeps that dimension
		x.shape = []int{x.shape[0], int(in[1].values[1]), int(in[1].values[2])}
	case "Transpose":
		return fromMatrix(mat.DenseCopyOf(x.matrix().T()))
	case "MatMul", "Concat":
		var result mat.Dense
		map[string]func(a, b mat.Matrix){"MatMul": result.Mul, "Concat": result.Augment}[op](x.matrix(), in[1].matrix())
		if x = fromMatrix(&result); len(in) > 2 {
			return operate(op, axis, append([]tensor{x}, in[2:]...))
		}
	case "Gather":
		return gather(x, (axis+len(x.shape))%len(x.shape), in[1].values)
	case "ReduceSum":
		return alongLast(x, floats.Sum)
	case "ArgMax":
		return alongLast(x, func(row []float64) float64 { return float64(floats.MaxIdx(row)) })
	case "Softmax":
		return operate("Exp", 0, []tensor{operate("Sub", 0, []tensor{x, alongLast(x, floats.LogSumExp)})})
	default:
		return broadcast(elementwise[op], in)
	}
	return x
}

func (t tensor) matrix() *mat.Dense { return mat.NewDense(t.shape[0], t.shape[1], t.values) }

func fromMatrix(m *mat.Dense) tensor {
	return tensor{shape: []int{m.RawMatrix().Rows, m.RawMatrix().Cols}, values: m.RawMatrix().Data}
}

func gather(x tensor, axis int, indices []float64) tensor {
	out, inner := tensor{shape: slices.Clone(x.shape), names: x.names}, size(x.shape[axis+1:])
	out.shape[axis] = len(indices)
	for block := range slices.Chunk(x.values, x.shape[axis]*inner) {
		for _, k := range indices {
			out.values = append(out.values, block[int(k)*inner:(int(k)+1)*inner]...)
		}
	}
	return out
}

func alongLast(x tensor, f func(row []float64) float64) tensor {
	last := len(x.shape) - 1
	out := tensor{shape: append(slices.Clone(x.shape[:last]), 1)}
	for row := range slices.Chunk(x.values, x.shape[last]) {
		out.values = append(out.values, f(row))
	}
	return out
}

// broadcast lines up shapes from their ends, and repeats along a dimension of 1.
func broadcast(f func([]float64) float64, in []tensor) (out tensor) {
	full, rank := [3]int{1, 1, 1}, 0
	shapes, cell := make([][]int, len(in)), make([]float64, len(in))
	for k, t := range in {
		shapes[k], rank = append([]int{1, 1, 1}, t.shape...)[len(t.shape):], max(rank, len(t.shape))
		for d, n := range shapes[k] {
			if n != 1 && full[d] != 1 && n != full[d] {
				panic(fmt.Sprint("the shapes do not broadcast: ", shapes))
			}
			full[d] = max(full[d], n)
		}
	}
	for n := range size(full[:]) {
		a, b, c := n/full[2]/full[1], n/full[2]%full[1], n%full[2]
		for k, s := range shapes {
			cell[k] = in[k].values[(a%s[0]*s[1]+b%s[1])*s[2]+c%s[2]]
		}
		out.values = append(out.values, f(cell))
	}
	out.shape = full[3-rank:]
	return out
}
