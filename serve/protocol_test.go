package serve_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/serve"
)

const (
	inferPath = "/v2/models/model/infer"
	byColumn  = `{"id": "42", "inputs": [
		{"name": "by", "shape": [1], "datatype": "BYTES", "data": ["air"]},
		{"name": "kg", "shape": [1, 1], "datatype": "FP32", "data": [[21.5]]},
		{"name": "sent", "shape": [1], "datatype": "BYTES", "data": ["2024-03-05"]},
		{"name": "fragile", "shape": [1], "datatype": "BOOL", "data": [true]}]}`
	sums = "a,b,y\n1,2,21\n2,1,12\n3,3,33\n4,2,24\n0,1,10\n"
)

type inferred struct {
	Name    string `json:"model_name"`
	Version string `json:"model_version"`
	ID      string
	Outputs []struct {
		Name, Datatype string
		Shape          []int
		Data           []any
	}
}

func matrix(shape, data string) string {
	return fmt.Sprintf(`{"inputs": [{"name": "input-0", "shape": %s, "datatype": "FP64", "data": %s}]}`, shape, data)
}

func TestHealthAndMetadataFollowTheProtocol(t *testing.T) {
	h := handler(t, fit(t, "svc", parcels(columns, sizes)), serve.Options{Name: "sizes"})
	const metadata = `{"inputs":[{"name":"kg","datatype":"FP64","shape":[-1]},{"name":"sent","datatype":"BYTES","shape":[-1]},` +
		`{"name":"fragile","datatype":"BOOL","shape":[-1]},{"name":"by","datatype":"BYTES","shape":[-1]}],"name":"sizes",` +
		`"outputs":[{"name":"prediction","datatype":"BYTES","shape":[-1]}],"platform":"kernfit_kf","versions":["1"]}`
	for path, want := range map[string]string{
		"/v2": `{"extensions":[],"name":"kernfit","version":"`, "/v2/": `"name":"kernfit"`,
		"/v2/health/live": `"live":true`, "/v2/health/ready": `"ready":true`,
		"/v2/models/sizes": metadata, "/v2/models/sizes/versions/1": metadata,
		"/v2/models/sizes/ready": `{"name":"sizes","ready":true}`, "/v2/models/sizes/versions/1/ready": `"ready":true`,
	} {
		if w := ask(h, path, ""); w.Code != http.StatusOK || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: status %d, %s", path, w.Code, w.Body)
		}
	}
	wantError(t, ask(h, "/v2/models/other/ready", ""), http.StatusNotFound, `this server has "sizes"`)
	wantError(t, ask(h, "/v2/models/sizes/versions/2/infer", byColumn), http.StatusNotFound, "has version 1")
}

func TestATensorForEachColumn(t *testing.T) {
	h := handler(t, classifier(t), serve.Options{})
	want := decode[predictions](t, ask(h, "/predict", oneRow)).Predictions[0]
	got := decode[inferred](t, ask(h, inferPath, byColumn))
	if got.ID != "42" || got.Name != "model" || got.Version != "1" || len(got.Outputs) != len(want) {
		t.Fatalf("got %+v", got)
	}
	for _, o := range got.Outputs {
		if o.Data[0] != want[o.Name] || len(o.Shape) != 1 || o.Shape[0] != 1 || (o.Datatype == "BYTES") != (o.Name == "prediction") {
			t.Errorf("got %+v, want %v", o, want[o.Name])
		}
	}
	chosen := decode[inferred](t, ask(h, inferPath, `{"outputs": [{"name": "p_small"}, {"name": "prediction"}],`+byColumn[1:]))
	if len(chosen.Outputs) != 2 || chosen.Outputs[0].Name != "p_small" {
		t.Errorf("got %+v", chosen)
	}
}

func TestOneTensorForAllColumns(t *testing.T) {
	h := handler(t, fit(t, "ridge(kernel=linear, lambda=1e-9)", sums), serve.Options{})
	for body, want := range map[string][]float64{
		matrix("[2, 2]", "[1, 5, 7, 0]"): {51, 7}, matrix("[2, 2]", "[[1, 5], [7, 0]]"): {51, 7},
		matrix("[1, 2]", "[1, 5]"): {51}, matrix("[2]", "[1, 5]"): {51}, matrix("[1, 2]", "[null, 5]"): {52},
	} {
		got := decode[inferred](t, ask(h, inferPath, body)).Outputs[0]
		for i, y := range want {
			if got.Shape[0] != len(want) || math.Abs(got.Data[i].(float64)-y) > 1e-5 {
				t.Errorf("%s gives %+v", body, got)
			}
		}
	}
	for body, want := range map[string]string{
		matrix("[2, 2]", `[1, 5, 7, "x"]`):           "row 2, column b",
		matrix("[2, 2]", "[[1, 5, 7], [0]]"):         "row 1: a list of 3 does not fit",
		matrix("[2, 2]", "[1, 5, 7]"):                "takes 4 values, but the data has 3",
		matrix("[-1, 2]", "[1, 5]"):                  "whole numbers",
		matrix("[2000000000, 2000000000]", "[1, 5]"): "the data has 2",
		matrix("[0, 2]", "[]"):                       "no rows",
		matrix("[1, 3]", "[1, 2, 3]"):                "is not [rows, 2]",
		matrix("[2]", "[{}, 1]"):                     "calls for a value",
		`{"a": 1, "b": 2}`:                           "/predict",

		strings.Replace(matrix("[2]", "[1, 5]"), "input-0", "a", 1):                                                    "no column b",
		strings.Replace(matrix("[2]", "[1, 5]"), "FP64", "float", 1):                                                   `datatype "float"`,
		`{"outputs": [{"name": "sd"}],` + matrix("[1, 2]", "[1, 5]")[1:]:                                               `no output "sd"`,
		strings.Replace(byColumn, `[1], "datatype": "BOOL", "data": [true]`, `[0], "datatype": "BOOL", "data": []`, 1): `"fragile" has 0 rows`,
	} {
		wantError(t, ask(h, inferPath, body), http.StatusBadRequest, want)
	}
}

func FuzzInfer(f *testing.F) {
	for _, seed := range []string{byColumn, matrix("[2, 2]", "[[1, 5], [7, NaN]]"), matrix("[2]", `[1, "2"]`), `{"outputs": [{"name": "prediction"}],` + matrix("[1,2]", "[1,2]")[1:]} {
		f.Add(seed)
	}
	mixed, numeric := handler(f, classifier(f), serve.Options{}), handler(f, fit(f, "ridge", sums), serve.Options{})
	f.Fuzz(func(t *testing.T, body string) {
		checkBothWays(t, mixed, inferPath, body)
		checkBothWays(t, numeric, inferPath, body)
	})
}
