package serve

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/rawjson"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/table"
)

func (x *exchange) infer() error {
	if err := x.checkModel(); err != nil {
		return err
	}
	if x.r.Header.Get("Inference-Header-Content-Length") != "" {
		return data.Invalid("this server does not have the extension for binary tensors; send the data as JSON, which in Python is binary_data=False")
	}
	return x.withBody(func(body string) error {
		request, err := parseInference(body)
		if err != nil {
			return err
		}
		out := &outputTensors{wanted: request.outputs}
		if err := x.predictTensors(request.inputs, out.add); err != nil {
			return err
		}
		return x.send(jsonType, x.inferenceResponse(request.id, out))
	})
}

func (x *exchange) predictTensors(inputs []tensor, take func(records.List) error) error {
	t, err := x.layOut(inputs)
	if err != nil {
		return err
	}
	if done, err := x.predictSingle(t.readSingle(x.version), take); done {
		return err
	}
	q, err := x.parseQuery()
	if err != nil {
		return err
	}
	reader, err := table.Message{Name: source, Admit: x.admit(q)}.OpenCells(x.context(), t.names, t.rows, t.width, t.cell, q.read)
	if err != nil {
		return err
	}
	return x.predictTable(reader, q, take)
}

// outputTensors gathers a tensor for each column of the predictions.
type outputTensors struct {
	wanted  []string // none stands for all
	columns []records.Column
	data    [][]byte // the elements of each
	rows    int
}

func (o *outputTensors) add(rows records.List) error {
	if o.columns = rows.Columns; len(o.wanted) > 0 {
		o.columns = nil
	}
	for _, name := range o.wanted {
		named := func(c records.Column) bool { return c.Name == name }
		k := slices.IndexFunc(rows.Columns, named)
		if k < 0 {
			return data.Invalid("there is no output %.80q; there are %s", name, words.Listing(namesOf(rows.Columns)))
		}
		if !slices.ContainsFunc(o.columns, named) {
			o.columns = append(o.columns, rows.Columns[k])
		}
	}
	if o.data == nil {
		o.data = make([][]byte, len(o.columns))
	}
	for j, c := range o.columns {
		for i := range rows.Rows {
			if o.rows+i > 0 {
				o.data[j] = append(o.data[j], ',')
			}
			o.data[j] = c.AppendJSON(o.data[j], i)
		}
	}
	o.rows += rows.Rows
	return nil
}

func namesOf(columns []records.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func (x *exchange) inferenceResponse(id string, out *outputTensors) []byte {
	text := make([]byte, 0, 512)
	add := func(before, value string) { text = rawjson.AppendString(append(text, before...), value) }
	add(`{"model_name":`, x.options.Name)
	add(`,"model_version":`, strconv.Itoa(x.number))
	add(`,"id":`, id)
	if x.notices != nil {
		add(`,"parameters":{"notices":`, strings.Join(x.notices, "\n"))
		text = append(text, '}')
	}
	opening := `,"outputs":[{"name":`
	for j, c := range out.columns {
		add(opening, c.Name)
		text = append(text, `,"datatype":"`+datatypeOf(c)+`","shape":[`+strconv.Itoa(out.rows)+`],"data":[`...)
		text, opening = append(append(text, out.data[j]...), "]}"...), `,{"name":`
	}
	return append(text, "]}\n"...)
}
