package serve_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/serve"
	"github.com/kernfit/kernfit/table"
)

// parcels returns CSV with a column of each kind, and then a target that label gives.
func parcels(header string, label func(i int) string) string {
	var text strings.Builder
	w := csv.NewWriter(&text)
	_ = w.Write(strings.Split(header, ","))
	for i := range 90 {
		_ = w.Write([]string{fmt.Sprint(float64(i%3*10) + float64(i%7)/2), fmt.Sprintf("2024-03-%02d", 1+i%11), fmt.Sprint(i%5 == 0), []string{"Air", "Road"}[i%2], label(i)})
	}
	w.Flush()
	return text.String()
}

const (
	columns   = "kg,sent,fragile,by,size"
	oneRow    = `{"kg": 21.5, "sent": "2024-03-05", "fragile": true, "by": "air"}`
	oneRowCSV = "kg,sent,fragile,by\n21.5,2024-03-05,true,air\n"
)

func sizes(i int) string   { return []string{"small", "=medium", "large"}[i%3] }
func postage(i int) string { return fmt.Sprint(i%3*4 + i%2) }

func fit(t testing.TB, spec, file string) model.Model {
	t.Helper()
	e, err := kernfit.Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := table.Read(t.Context(), "-", table.Options{Stdin: strings.NewReader(file), NoTarget: !e.Task().Supervised()})
	if err != nil {
		t.Fatal(err)
	}
	m, err := e.Train(t.Context(), rows.Set)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func classifier(t testing.TB) model.Model {
	t.Helper()
	return fit(t, "calibrate(svc)", parcels(columns, sizes))
}

func handler(t testing.TB, m model.Model, options serve.Options) *serve.Handler {
	t.Helper()
	if options.Log == nil {
		options.Log = log.New(io.Discard, "", 0)
	}
	h, err := serve.New(t.Context(), m, options)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// request makes one from this machine: a POST if it has a body. Headers are pairs of name and value.
func request(path, body string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://localhost:8080"+path, strings.NewReader(body))
	if r.RemoteAddr = "127.0.0.1:1234"; body != "" {
		r.Method = http.MethodPost
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

func answer(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func ask(h http.Handler, path, body string, headers ...string) *httptest.ResponseRecorder {
	return answer(h, request(path, body, headers...))
}

func decode[T any](t testing.TB, w *httptest.ResponseRecorder) (value T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil || w.Code != http.StatusOK {
		t.Fatalf("status %d, %v: %s", w.Code, err, w.Body)
	}
	return value
}

type predictions struct {
	Predictions []map[string]any
	Notices     []string
}

func wantError(t *testing.T, w *httptest.ResponseRecorder, status int, part string) {
	t.Helper()
	var got struct{ Error string }
	if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || w.Code != status || !strings.Contains(got.Error, part) {
		t.Errorf("got status %d and %s; want %d and %q", w.Code, w.Body, status, part)
	}
}

// alike compares two answers in CSV, whose numbers may differ by rounding.
func alike(a, b string) bool {
	cells := func(text string) []string { return strings.Split(strings.ReplaceAll(text, "\n", ","), ",") }
	return slices.EqualFunc(cells(a), cells(b), func(a, b string) bool {
		x, xErr := strconv.ParseFloat(a, 64)
		y, yErr := strconv.ParseFloat(b, 64)
		return a == b || xErr == nil && yErr == nil && math.Abs(x-y) <= 1e-6*(1+math.Abs(x))
	})
}

func TestEveryKindOfModelAnswersWithItsColumns(t *testing.T) {
	const numbers = "a,b\n1,2\n2,1.5\n3,3\n2.5,2\n1.5,1\n4,2\n"
	for _, c := range []struct{ spec, file, row, header string }{
		{"calibrate(svc)", parcels(columns, sizes), oneRow, "prediction,p_=medium,p_large,p_small"},
		{"calibrate(ridge)", parcels(columns, postage), oneRow, "prediction,lower,upper"},
		{"gp", parcels(columns, postage), oneRow, "prediction,sd,sd_function,lower,upper"},
		{"oneclass", numbers, `{"b": 2, "a": 2}`, "score,novel"},
		{"kde", numbers, `{"b": 2, "a": 2}`, "log_density"},
		{"svc", "1 1:1 3:2\n1 1:2\n-1 2:1\n-1 2:3 3:1\n", "0 2:2\n", "prediction,score"},
		{"svc", "1 1:1 3:2\n1 1:2\n-1 2:1\n-1 2:3 3:1\n", "[0, 2, 0]", "prediction,score"},
	} {
		h := handler(t, fit(t, c.spec, c.file), serve.Options{})
		one, long := ask(h, "/predict", c.row, "Accept", "text/csv").Body.String(), ask(h, "/predict?scores=false", c.row, "Accept", "text/csv").Body.String()
		if !strings.HasPrefix(one, c.header+"\n") || strings.Count(one, "\n") != 2 || !alike(one, long) {
			t.Errorf("%s answers %q, and the long way %q", c.spec, one, long)
		}
	}
}

func TestARowMeansTheSameInEveryForm(t *testing.T) {
	m := classifier(t)
	h := handler(t, m, serve.Options{})
	rows, _ := table.Read(t.Context(), "-", table.Options{Stdin: strings.NewReader(oneRowCSV), Schema: new(m.Summary().Input)})
	want, _ := m.Predict(t.Context(), rows.Set)
	for _, body := range []string{
		oneRow, "[" + oneRow + "]", oneRow + "\n" + oneRow + "\n", strings.ReplaceAll(oneRow, ", ", ",\n  "), oneRowCSV,
		`{"By": " AIR ", "id": [1], "KG": "21.5", "fragile": "yes", "sent": "5 March 2024"}`, `[[21.5, "2024-03-05", true, "air"]]`,
		"\ufeffby;fragile;sent;kg\r\nAir;TRUE;2024-03-05;21,5\r\n",
	} {
		got := decode[predictions](t, ask(h, "/predict", body, "Accept", "application/json")).Predictions[0]
		if got["prediction"] != "large" || math.Abs(got["p_large"].(float64)-want.Probabilities[1]) > 1e-9 {
			t.Errorf("%q gives %v; Predict gives %v", body, got, want.Probabilities)
		}
	}
	missing := decode[predictions](t, ask(h, "/predict", strings.Replace(oneRow, "21.5", "null", 1))).Predictions[0]
	for path, cell := range map[string]string{"/predict": "NaN", "/predict?scores=0": `"n/a"`, "/predict?missing=-999": "-999"} {
		if got := decode[predictions](t, ask(h, path, strings.Replace(oneRow, "21.5", cell, 1))).Predictions[0]; math.Abs(got["p_large"].(float64)-missing["p_large"].(float64)) > 1e-9 {
			t.Errorf("%s is not read as a missing cell", cell)
		}
	}
}

func TestUsersTextStaysTextInCSVAndHeaders(t *testing.T) {
	w := ask(handler(t, classifier(t), serve.Options{}), "/predict?keep=id&scores&pairwise", "id,kg,sent,fragile,by\n@SUM(A1),11,2024-03-05,true,\"é\r\nX: y\"\n")
	header, row, _ := strings.Cut(w.Body.String(), "\n")
	if !strings.HasPrefix(row, "'@SUM(A1),'=medium,") || !strings.Contains(header, ",score_large,") || !strings.Contains(header, ",'=medium_vs_large,") {
		t.Errorf("the answer is %s", w.Body)
	}
	if notice, _ := strconv.Unquote(w.Header().Get("Kernfit-Notice")); !strings.Contains(notice, `not in the training rows count as none of the known ones: "é x: y"`) {
		t.Errorf("the headers are %v", w.Header())
	}
}

func TestAnUnseenCategoryEarnsANotice(t *testing.T) {
	got := decode[predictions](t, ask(handler(t, classifier(t), serve.Options{}), "/predict", strings.Replace(oneRow, "air", "sea", 1)))
	if len(got.Notices) != 1 || !strings.Contains(got.Notices[0], `"sea"`) {
		t.Errorf("the notices are %q", got.Notices)
	}
}

func TestABadRequestIsToldWhatAndWhere(t *testing.T) {
	h, heavy := handler(t, classifier(t), serve.Options{}), strings.Replace(oneRow, "21.5", `"heavy"`, 1)
	for body, want := range map[string]string{
		heavy:                            `row 1, column kg: "heavy" is not a number`,
		"[" + oneRow + "," + heavy + "]": "row 2, column kg",
		oneRow + "\n" + heavy:            "line 2, column kg",
		oneRowCSV + "1,soon,true,air\n":  `line 3, column sent: "soon" is not a date`,
		oneRowCSV + "1,2024-03-05\n":     "line 3: the row has 2 cells",
		`{"kg": 1, "by": "air"}`:         "no column sent, fragile",
		`{kg: 1}`:                        "not valid JSON",
		"[]":                             "no rows",
		" ":                              "no rows",
		"kg,sent,fragile,by\n":           "no rows",
		"\x1f\x8b\x08":                   "not text",
		"PK\x03\x04":                     "not text",
		strings.Repeat("[", 1<<20):       "exceeded max depth",

		strings.Replace(oneRow, "21.5", "1e999", 1): "column kg",
	} {
		wantError(t, ask(h, "/predict", body), http.StatusBadRequest, want)
	}
	wantError(t, ask(h, "/predict?kep=id", oneRow), http.StatusBadRequest, `no parameter "kep"`)
	wantError(t, ask(h, "/predict?dates=soon", oneRow), http.StatusBadRequest, "dmy, mdy or ymd")
	wantError(t, ask(h, "/predict", oneRow, "Content-Encoding", "gzip"), http.StatusUnsupportedMediaType, "compressed")
	wantError(t, ask(h, "/predict", oneRow, "Content-Type", "multipart/form-data"), http.StatusUnsupportedMediaType, "--data-binary")
	wantError(t, ask(h, "/predict", ""), http.StatusMethodNotAllowed, "POST")
	wantError(t, ask(h, "/infer", oneRow), http.StatusNotFound, "/v2/models/model/infer")
}

func TestALongTableIsAnsweredInOrder(t *testing.T) {
	const rows = 200_001 // more than one batch
	body := "kg,sent,fragile,by\n" + strings.Repeat("1,2024-03-05,true,air\n11,2024-03-05,true,air\n21,2024-03-05,true,air\n", rows/3)
	w := ask(handler(t, fit(t, "svc(kernel=linear)", parcels(columns, sizes)), serve.Options{}), "/predict", body)
	if w.Body.String() != "prediction\n"+strings.Repeat("small\n'=medium\nlarge\n", rows/3) {
		t.Errorf("status %d: %.200s", w.Code, w.Body)
	}
}

func TestMetricsCountRequestsAndRows(t *testing.T) {
	h := handler(t, classifier(t), serve.Options{})
	for _, body := range []string{oneRow, oneRow + "\n" + oneRow, "{"} {
		ask(h, "/predict", body)
	}
	ask(h, "/secret-path", "")
	page := ask(h, "/metrics", "").Body.String()
	for _, line := range []string{
		`kernfit_requests_total{code="200",route="predict"} 2`, `kernfit_requests_total{code="400",route="predict"} 1`, `kernfit_requests_total{code="404",route="other"} 1`,
		"kernfit_rows_total 3", `kernfit_request_duration_seconds_count{route="predict"} 3`, "kernfit_requests_in_flight 0", "kernfit_model_version 1",
	} {
		if !strings.Contains(page, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestOneRowIsReadAsAnyOtherTable(t *testing.T) {
	cells := [][]string{
		{"1.5", "1.234", "1e3", "+2", " 3", "1,5", "1.234,5", "12%", "-999", "NA", "", "true", "0x10", "1e999", "Inf"},
		{"2024-03-05", "2024-03-05T10:00:00+02:00", "13/1/24", "1/2/24", "20240305", "", "n/a"},
		{"true", "No", "1", "1.0", "2", "", "-999"},
		{"air", " ROAD ", "", "NA", "sea", "7", "1,5", "-999", "a b", "1:2"},
		{"x", "7", "2,5", "1.234", "", "Total"},
	}
	m, random := classifier(t), rand.New(rand.NewPCG(1, 2))
	handlers := []http.Handler{handler(t, m, serve.Options{}), handler(t, m, serve.Options{Dialect: table.Dialect{Missing: []string{"-999"}, Dates: "dmy"}})}
	for k := range 600 {
		var names, row, members, tensors []string
		for _, j := range random.Perm(4 + k%2) {
			name, cell := []string{"kg", "sent", "fragile", "by", "id"}[j], cells[j][random.IntN(1+random.IntN(len(cells[j])))]
			value := strconv.Quote(cell)
			if json.Valid([]byte(cell)) && k%3 > 0 {
				value = cell
			}
			names, row, members = append(names, name), append(row, cell), append(members, fmt.Sprintf("%q: %s", name, value))
			tensors = append(tensors, fmt.Sprintf(`{"name": %q, "shape": [1], "datatype": "BYTES", "data": [%s]}`, name, value))
		}
		h := handlers[k/2%2]
		checkBothWays(t, h, "/predict", strings.Join(names, ",")+"\n"+strings.Join(row, ","))
		checkBothWays(t, h, "/predict", "{"+strings.Join(members, ",")+"}", "Accept", "text/csv")
		checkBothWays(t, h, inferPath, `{"inputs": [`+strings.Join(tensors, ",")+"]}")
	}
}

// FuzzPredict also holds the short way for one row to the long one, which any parameter forces.
func FuzzPredict(f *testing.F) {
	for _, seed := range []string{oneRow, oneRowCSV, "[" + oneRow + "]", oneRow + "\n" + oneRow, `[1,"2024-03-05",null,"air"]`, "0 1:2\n",
		`{"kg":"1.234","x":"1,5","sent":"NA","fragile":0,"by":7}`, "id,by,kg,fragile,sent\r\n7,,1e3,no,13/1/24\r\n"} {
		f.Add(seed)
	}
	h := handler(f, classifier(f), serve.Options{})
	f.Fuzz(func(t *testing.T, body string) {
		checkBothWays(t, h, "/predict", body, "Accept", "text/csv")
	})
}

func checkBothWays(t *testing.T, h http.Handler, path, body string, headers ...string) {
	t.Helper()
	numbersApart := strings.NewReplacer("[", ",", "]", ",")
	short, long := ask(h, path, body, headers...), ask(h, path+"?scores=false", body, headers...)
	if short.Code >= 500 || short.Code != long.Code || !alike(numbersApart.Replace(short.Body.String()), numbersApart.Replace(long.Body.String())) {
		t.Errorf("%q gets status %d: %s\nthe long way, %d: %s", body, short.Code, short.Body, long.Code, long.Body)
	}
	if short.Header().Get("Content-Type") == "application/json" && !json.Valid(short.Body.Bytes()) {
		t.Errorf("the answer is not JSON: %s", short.Body)
	}
}
