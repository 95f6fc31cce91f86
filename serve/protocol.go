// The routes for health and metadata of the Open Inference Protocol, which KServe calls V2.

package serve

import (
	"net/http"
	"strconv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/records"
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
	return x.sendJSON(map[string]any{"name": "kernfit", "version": kernfit.Version(), "extensions": []string{}})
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
