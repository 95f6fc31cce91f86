package serve

import (
	"embed"
	"net/http"
	"path"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
)

// The kinds of input.
const (
	numberInput   = "number"
	dateInput     = "date"
	truthInput    = "boolean"
	categoryInput = "category"
	textInput     = "text"
)

// mostCategories is how many of a column's are listed.
const mostCategories = 200

type input struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Mean is what a missing number is taken as.
	Mean       *float64 `json:"mean,omitempty"`
	Categories []string `json:"categories,omitempty"`
}

// describeInputs returns none for a model whose columns have no names.
func (v *version) describeInputs() []input {
	schema, encoding := v.summary.Input, &prep.Encoding{}
	if p, ok := model.As[*pipeline.Model](v.model); ok {
		encoding = p.Transforms[0].(*prep.Encoding)
	}
	inputs, kinds := []input{}, map[data.Kind]string{data.Number: numberInput, data.Term: numberInput, data.Date: dateInput, data.Indicator: truthInput}
	if !v.named() {
		return inputs
	}
	for j, c := range schema.Columns {
		if inputs = append(inputs, input{Name: c.Name, Kind: kinds[c.Kind]}); c.Kind == data.Number && len(encoding.Fill) == schema.Width {
			inputs[j].Mean = &encoding.Fill[j]
		}
	}
	for _, name := range schema.Text {
		in := input{Name: name, Kind: textInput}
		for _, c := range encoding.Categories {
			if c.Column == name {
				in.Kind, in.Categories = categoryInput, c.Names[:min(len(c.Names), mostCategories)]
			}
		}
		inputs = append(inputs, in)
	}
	return inputs
}

func (x *exchange) describe() error {
	return x.sendJSON(map[string]any{
		"name": x.options.Name, "version": x.number, "loaded": x.loaded.UTC(),
		"spec": kernfit.Spec(x.model), "task": x.model.Estimator().Task(), "rows": x.summary.Rows,
		"target": x.summary.Input.Target, "classes": append([]string{}, x.summary.Classes...),
		"width": x.inputs(), "inputs": x.describeInputs(), "outputs": namesOf(x.outputs), "coverage": x.coverage,
	})
}

//go:embed page
var pageFiles embed.FS

// page sends a file of the page. They are the same for every model: the script asks /model for the rest.
func (x *exchange) page() error {
	x.w.Header().Set("Content-Security-Policy",
		"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'none'")
	http.ServeFileFS(x.w, x.r, pageFiles, path.Join("page", x.r.URL.Path))
	return nil
}
