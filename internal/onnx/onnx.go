// Package onnx writes a graph of standard operators on float64 tensors as an
// ONNX file. The numbers of fields and types are those of onnx.proto.
package onnx

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// Those of ONNX 1.8, from 2020, so that any runtime in use reads the file.
const irVersion, opset = 7, 13

// maxBytes is the size of the largest protocol buffer, less room for the nodes.
const maxBytes = 1<<31 - 1<<24

// ErrTooLarge is the error of a graph whose constants do not fit in a file.
var ErrTooLarge = errors.New("a model of over 2 GB as dense numbers")

// A Type is that of a tensor's elements.
type Type int

// The types.
const (
	Int64  Type = 7
	String Type = 8
	Bool   Type = 9
	Double Type = 11
)

// A Value names a tensor of a graph.
type Value string

// A Graph is built from its inputs on, so its nodes are in the order that ONNX asks for.
type Graph struct {
	body     message   // a GraphProto without its constants
	tensors  []message // fields of the same, kept apart so that their numbers are never copied
	metadata message
	values   int
	bytes    float64
}

// A message is an encoded protocol buffer.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

// head starts a field of so many bytes.
func (m message) head(field protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.BytesType), uint64(size))
}

func (m message) part(field protowire.Number, part message) message {
	return append(m.head(field, len(part)), part...)
}

func (m message) text(field protowire.Number, s string) message { return m.part(field, message(s)) }

func (g *Graph) name(kind string) Value {
	g.values++
	return Value(kind + "_" + strconv.Itoa(g.values))
}

// Input declares a matrix of doubles with any number of rows.
func (g *Graph) Input(name string, columns int) Value {
	g.body = g.body.part(11, valueInfo(name, Double, columns))
	return Value(name)
}

// Output declares v as an output with any number of rows, and with the given further dimensions.
func (g *Graph) Output(name string, v Value, t Type, dims ...int) {
	g.node("Identity", Value(name), nil, v)
	g.body = g.body.part(12, valueInfo(name, t, dims...))
}

func valueInfo(name string, t Type, dims ...int) message {
	shape := message{}.part(1, message{}.text(2, "rows"))
	for _, n := range dims {
		shape = shape.part(1, message{}.number(1, n))
	}
	tensor := message{}.number(1, int(t)).part(2, shape)
	return message{}.text(1, name).part(2, message{}.part(1, tensor))
}

// Op adds an operator that needs no attribute, and returns its output.
func (g *Graph) Op(op string, inputs ...Value) Value { return g.node(op, g.name(op), nil, inputs...) }

// With adds an operator that has one integer attribute, such as an axis.
func (g *Graph) With(op, attribute string, n int, inputs ...Value) Value {
	const integer = 2
	return g.node(op, g.name(op), message{}.part(5, message{}.text(1, attribute).number(3, n).number(20, integer)), inputs...)
}

func (g *Graph) node(op string, output Value, attributes message, inputs ...Value) Value {
	var node message
	for _, input := range inputs {
		node = node.text(1, string(input))
	}
	g.body = g.body.part(1, append(node.text(2, string(output)).text(4, op), attributes...))
	return output
}

// constant adds a tensor. Content is the rest of its TensorProto.
func (g *Graph) constant(t Type, dims []int, content ...message) Value {
	name := g.name("constant")
	var tensor message
	for _, n := range dims {
		tensor = tensor.number(1, n)
	}
	tensor = tensor.number(2, int(t)).text(8, string(name))
	g.tensors = append(append(g.tensors, message{}.head(5, len(tensor)+size(content)), tensor), content...)
	return name
}

func size(messages []message) (n int) {
	for _, m := range messages {
		n += len(m)
	}
	return n
}

// words adds a constant of 8-byte elements. Beyond the limit of a file it only counts them.
func (g *Graph) words(t Type, dims []int, at func(k int) uint64) Value {
	count := 1.0
	for _, n := range dims {
		count *= float64(n)
	}
	if g.bytes += 8 * count; g.bytes > maxBytes {
		return ""
	}
	raw := make(message, 8*int(count))
	for k := range int(count) {
		binary.LittleEndian.PutUint64(raw[8*k:], at(k))
	}
	return g.constant(t, dims, message{}.head(9, len(raw)), raw)
}

// Matrix adds a constant with the given entries.
func (g *Graph) Matrix(rows, columns int, at func(i, j int) float64) Value {
	return g.words(Double, []int{rows, columns}, func(k int) uint64 { return math.Float64bits(at(k/columns, k%columns)) })
}

// Doubles adds a constant vector. One of a single value broadcasts as a scalar does.
func (g *Graph) Doubles(values ...float64) Value {
	return g.words(Double, []int{len(values)}, func(k int) uint64 { return math.Float64bits(values[k]) })
}

// Ints adds a constant vector of int64.
func (g *Graph) Ints(values ...int) Value {
	return g.words(Int64, []int{len(values)}, func(k int) uint64 { return uint64(values[k]) })
}

// Strings adds a constant vector of UTF-8 strings.
func (g *Graph) Strings(values []string) Value {
	var content message
	for _, s := range values {
		content = content.text(6, s)
	}
	return g.constant(String, []int{len(values)}, content)
}

// Note adds an entry to the model's metadata.
func (g *Graph) Note(key, value string) {
	g.metadata = g.metadata.part(14, message{}.text(1, key).text(2, value))
}

// Write writes the model, or nothing and [ErrTooLarge].
func (g *Graph) Write(w io.Writer, producer string) error {
	if g.bytes > maxBytes {
		return ErrTooLarge
	}
	graph := append([]message{g.body, message{}.text(2, producer)}, g.tensors...)
	head := append(message{}.number(1, irVersion).text(2, producer).part(8, message{}.text(1, "").number(2, opset)), g.metadata...)
	for _, m := range append([]message{head.head(7, size(graph))}, graph...) {
		if _, err := w.Write(m); err != nil {
			return err
		}
	}
	return nil
}
