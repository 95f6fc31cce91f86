// The REST routes of the Open Inference Protocol, which KServe calls V2.

package serve

import (
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/rawjson"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/table"
)

// checkModel refuses a path that names another model, or a version that is no longer served.
func (x *exchange) checkModel() error {
	if name := x.r.PathValue("name"); name != x.options.Name {
		if x.guard.token != nil && !x.guard.hasToken(x.r) {
			return refuse(http.StatusNotFound, "there is no model %.80q", name)
		}
		return refuse(http.StatusNotFound, "there is no model %.80q; this server has %q", name, x.options.Name)
	}
	if version := x.r.PathValue("version"); version != "" && version != strconv.Itoa(x.number) {
		return refuse(http.StatusNotFound, "there is no version %.80q; this server has version %d", version, x.number)
	}
	return nil
}

// health serves both probes, since a handler has a working model from its start.
func (x *exchange) health() error { return x.sendJSON(map[string]bool{"live": true, "ready": true}) }

func (x *exchange) modelReady() error {
	if err := x.checkModel(); err != nil {
		return err
	}
	return x.sendJSON(map[string]any{"name": x.options.Name, "ready": true})
}

func (x *exchange) serverMetadata() error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(slices.Clip(info.Deps), &info.Main) {
			if module.Path == "github.com/kernfit/kernfit" && module.Version != "" {
				version = module.Version
			}
		}
	}
	return x.sendJSON(map[string]any{"name": "kernfit", "version": version, "extensions": []string{}})
}

type tensorMetadata struct {
	Name     string `json:"name"`
	Datatype string `json:"datatype"`
	Shape    []int  `json:"shape"`
}

func (x *exchange) modelMetadata() error {
	if err := x.checkModel(); err != nil {
		return err
	}
	var inputs, outputs []tensorMetadata
	if !x.named() {
		inputs = append(inputs, tensorMetadata{"input", "FP64", []int{-1, x.inputs()}})
	}
	for _, c := range x.describeInputs() {
		datatype := map[string]string{numberInput: "FP64", truthInput: "BOOL"}[c.Kind]
		if datatype == "" {
			datatype = "BYTES"
		}
		inputs = append(inputs, tensorMetadata{c.Name, datatype, []int{-1}})
	}
	for _, c := range x.outputs {
		outputs = append(outputs, tensorMetadata{c.Name, datatypeOf(c), []int{-1}})
	}
	return x.sendJSON(map[string]any{
		"name": x.options.Name, "versions": []string{strconv.Itoa(x.number)}, "platform": "kernfit_kf", "inputs": inputs, "outputs": outputs,
	})
}

func datatypeOf(c records.Column) string {
	if c.Text != nil {
		return "BYTES"
	}
	return "FP64"
}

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
