package model

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A Predictor applies a model to one row at a time. It is for one goroutine:
// make one for each, or keep them in a [sync.Pool]. They share the model's
// support rows, so all but the first are cheap to make.
//
// For a [RowModel] it allocates nothing once its memory has grown. Any other
// model, and any row that earns an error or a notice, goes through [Model.Predict].
// It computes in float64, and so differs from Predict by up to [Expansion.Tolerance].
type Predictor struct {
	model  Model
	extras []Extra
	input  data.Schema
	quick  RowFunc

	numbers, text order
	// The latest row. Being a copy, it lets the caller's stay on the stack.
	values []float64
	index  []int32
	cells  []string
}

// An order says where the model's columns are among the caller's.
type order struct {
	from  []int // nil where the two agree
	given int
}

var errNoModel = data.Invalid("the predictor has no model")

// NewPredictor returns a predictor that takes the columns of m.Summary().Input, in that order.
func NewPredictor(m Model, extras ...Extra) *Predictor {
	if m == nil {
		return &Predictor{}
	}
	input := m.Summary().Input
	return &Predictor{
		model: m, extras: slices.Clone(extras), input: input, quick: ForRows(m, extras...),
		numbers: order{given: input.Width}, text: order{given: len(input.Text)},
	}
}

// Expect names the numbers and the text that [Predictor.Predict] will be given,
// so that a model with its columns in another order, or with fewer, gets the right ones.
func (p *Predictor) Expect(numbers, text []string) error {
	if p.input.Columns == nil && p.input.Width > 0 {
		return data.Invalid("the model's columns have no names; give its %d numbers in order", p.input.Width)
	}
	ofNumbers, err := newOrder("numeric", p.input.Names()[:p.input.Width], numbers)
	if err != nil {
		return err
	}
	ofText, err := newOrder("text", p.input.Text, text)
	if err == nil {
		p.numbers, p.text = ofNumbers, ofText
	}
	return err
}

func newOrder(kind string, wanted, given []string) (order, error) {
	position := make(map[string]int, len(given))
	for k, name := range given {
		if _, twice := position[name]; twice {
			return order{}, data.Invalid("the column %s is named twice", name)
		}
		position[name] = k
	}
	o := order{make([]int, len(wanted)), len(given)}
	for j, name := range wanted {
		var found bool
		if o.from[j], found = position[name]; !found {
			return order{}, data.Invalid("the row has no %s column %s, which the model needs", kind, name)
		}
	}
	return o, nil
}

func arrange[T any](o order, buffer, given []T) []T {
	if buffer = buffer[:0]; o.from == nil {
		return append(buffer, given...)
	}
	for _, k := range o.from {
		buffer = append(buffer, given[k])
	}
	return buffer
}

// Predict returns the outputs for one row. They are overwritten by the next call, and must not be changed.
// NaN and "" are missing cells, a date is its [data.Days], and true is 1.
func (p *Predictor) Predict(ctx context.Context, numbers []float64, text ...string) (*Prediction, error) {
	if p.model == nil {
		return nil, errNoModel
	}
	if len(numbers) != p.numbers.given || len(text) != p.text.given {
		return nil, data.Invalid("the row has %d numbers and %d cells of text, but needs %d and %d", len(numbers), len(text), p.numbers.given, p.text.given)
	}
	p.values, p.cells = arrange(p.numbers, p.values, numbers), arrange(p.text, p.cells, text)
	if p.quick != nil {
		if prediction := p.quick(data.Vector{Values: p.values}, p.cells); prediction != nil {
			return prediction, nil
		}
	}
	x, err := data.NewDense(1, len(p.values), p.values)
	if err != nil {
		return nil, err
	}
	return p.predictSet(ctx, x)
}

// PredictSparse is [Predictor.Predict] for a model without text, and a row that lists
// only its non-zeros. Index has their ascending columns, from 0, in the model's own order.
func (p *Predictor) PredictSparse(ctx context.Context, index []int32, values []float64) (*Prediction, error) {
	if p.model == nil {
		return nil, errNoModel
	}
	if len(p.input.Text) > 0 {
		return nil, data.Invalid("the model needs the text column %s, which a sparse row lacks", p.input.Text[0])
	}
	p.index, p.values = append(p.index[:0], index...), append(p.values[:0], values...)
	x := data.Vector{Index: p.index, Values: p.values}
	if p.quick != nil && len(index) == len(values) && x.Within(p.input.Width) {
		if prediction := p.quick(x, nil); prediction != nil {
			return prediction, nil
		}
	}
	width := p.input.Width
	if p.input.Numbering != data.Fixed && len(index) > 0 {
		width = max(width, int(index[len(index)-1])+1)
	}
	row, err := data.NewSparse(width, []int{0, len(p.values)}, p.index, p.values)
	if err != nil {
		return nil, err
	}
	return p.predictSet(ctx, row)
}

func (p *Predictor) predictSet(ctx context.Context, x *data.Matrix) (*Prediction, error) {
	d := &data.Set{X: x, Columns: p.input.Columns, Numbering: p.input.Numbering}
	for k, name := range p.input.Text {
		d.Text = append(d.Text, data.TextColumn{Name: name, Values: p.cells[k : k+1]})
	}
	return p.model.Predict(ctx, d, p.extras...)
}
