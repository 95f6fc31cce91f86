package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/rawjson"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

// source stands for the request in errors.
const source = "the request"

func (x *exchange) predict() error {
	if strings.HasPrefix(x.r.Header.Get("Content-Type"), "multipart/") {
		return refuse(http.StatusUnsupportedMediaType, "send the rows as the body itself, and not in a form: with curl, --data-binary @FILE")
	}
	return x.withBody(func(body string) error {
		a := &answer{csv: x.wantsCSV(body)}
		if err := x.predictBody(body, a.add); err != nil {
			return err
		}
		return a.send(x)
	})
}

// wantsCSV goes by the Accept header, and otherwise answers JSON with JSON and all else with CSV.
func (x *exchange) wantsCSV(body string) bool {
	accept := x.r.Header.Get("Accept")
	if csv, json := strings.Contains(accept, "text/csv"), strings.Contains(accept, jsonType); csv != json {
		return csv
	}
	return !x.isJSON(body)
}

// isJSON looks at the body where the type does not tell, as with curl's default.
func (x *exchange) isJSON(body string) bool {
	kind, body := x.r.Header.Get("Content-Type"), strings.TrimLeft(body, " \t\r\n\ufeff")
	return strings.HasPrefix(kind, jsonType) || rawjson.IsNested(body) && !strings.HasPrefix(kind, "text/csv")
}

func (x *exchange) predictBody(body string, take func(records.List) error) error {
	if done, err := x.predictSingle(func(s *table.Single) bool { return s.Read(body) }, take); done {
		return err
	}
	q, err := x.parseQuery()
	if err != nil {
		return err
	}
	reader, err := table.Message{Name: source, Text: body, JSON: x.isJSON(body), Admit: x.admit(q)}.Open(x.context(), q.read)
	if err != nil {
		return err
	}
	return x.predictTable(reader, q, take)
}

// predictSingle is the short way, for a request of one plain row that read can take.
func (x *exchange) predictSingle(read func(*table.Single) bool, take func(records.List) error) (done bool, _ error) {
	// A longer request would be given up only after a pass over it.
	if x.r.URL.RawQuery != "" || x.isHeavy || x.inputs() > lightBody {
		return false, nil
	}
	s := x.singles.Get().(*single)
	defer x.singles.Put(s)
	if s.Reset(); !read(s.Single) {
		return false, nil
	}
	p := s.predict(x.context)
	if p == nil {
		x.notices = nil
		return false, nil
	}
	x.metrics.rows.Inc()
	return true, take(records.OfPrediction(p, x.summary.Input.TargetKind, false))
}

// admit bounds the memory of a table, whose outputs may be far larger than its text.
func (x *exchange) admit(q query) func(rows, cells int) error {
	k, limit := len(x.summary.Classes), int(max(x.options.MaxBody/2, lightBody))
	outputs := len(x.outputs) + len(q.read.Keep) + k
	if q.pairwise {
		outputs += k * (k - 1) / 2
	}
	return func(rows, cells int) error {
		switch cells += rows * outputs; {
		case cells > limit:
			return refuse(http.StatusRequestEntityTooLarge, "the rows and their outputs are over the limit of %d cells; send them in several parts", limit)
		case cells > lightBody:
			return x.becomeHeavy()
		}
		return nil
	}
}

// predictTable passes on the predictions a batch at a time.
func (x *exchange) predictTable(reader *table.Reader, q query, take func(records.List) error) error {
	var extras []model.Extra
	if q.pairwise {
		extras = append(extras, model.Pairwise)
	}
	for done := 0; ; {
		batch, err := reader.Next(x.context())
		switch {
		case errors.Is(err, io.EOF) && done == 0:
			return data.Invalid("%s has no rows of data", source)
		case errors.Is(err, io.EOF):
			x.metrics.rows.Add(float64(done))
			return nil
		case err != nil:
			return err
		}
		p, err := x.model.Predict(x.context(), batch.Set, extras...)
		if err != nil {
			return err
		}
		rows := records.OfPrediction(p, x.summary.Input.TargetKind, q.scores)
		rows.Prepend(records.OfText(batch.Kept))
		if err := take(rows); err != nil {
			return err
		}
		done += p.Rows
	}
}

// An answer is held until it is whole, so that a bad row can still set the status.
type answer struct {
	csv  bool
	text bytes.Buffer
}

func (a *answer) add(rows records.List) error {
	first := a.text.Len() == 0
	if a.csv {
		return rows.WriteCSV(&a.text, first, false)
	}
	if first {
		a.text.Grow(256)
		a.text.WriteString("{\n  \"predictions\": [")
	}
	return rows.WriteObjects(&a.text, first)
}

func (a *answer) send(x *exchange) error {
	x.w.Header().Set("Kernfit-Model-Version", strconv.Itoa(x.number))
	if a.csv {
		for _, notice := range x.notices {
			x.w.Header().Add("Kernfit-Notice", asHeader(notice))
		}
		return x.send("text/csv; charset=utf-8", a.text.Bytes())
	}
	a.text.WriteString("\n  ]")
	if x.notices != nil {
		notices, _ := json.Marshal(x.notices) // strings cannot fail
		a.text.WriteString(",\n  \"notices\": " + string(notices))
	}
	a.text.WriteString("\n}\n")
	return x.send(jsonType, a.text.Bytes())
}

// asHeader returns the start of some text, which may be users', in quotes and in ASCII.
func asHeader(text string) string {
	const longest = 400
	if quoted := strconv.QuoteToASCII(text); len(quoted) > longest {
		return quoted[:longest] + `..."`
	}
	return strconv.QuoteToASCII(text)
}
