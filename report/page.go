package report

import (
	_ "embed"
	"html/template"
	"io"
	"sync"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
)

//go:embed page.html
var pageSource string

// pageTemplate is parsed on first use, so that it costs other commands nothing at start.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"printable": words.Printable}).Parse(pageSource))
})

// A page is what the template reads.
type page struct {
	Title     string
	Summary   []string
	Headlines []headline
	Figures   []figure
	Sections  []section
}

type headline struct{ Title, Value, Beside string }

type figure struct {
	*Picture
	SVG template.HTML
}

// WriteHTML writes the report as one page, which has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	p := page{Title: r.Title, Summary: r.Summary, Sections: r.sections}
	p.Figures = each(r.Pictures, func(picture *Picture) figure {
		return figure{picture, template.HTML(picture.chart.SVG(""))} // the library has escaped its text
	})
	if r.Scores != nil {
		p.Headlines = headlines(r.Scores)
	}
	return pageTemplate().Execute(w, p)
}

// headlines picks the figures that tell most, each beside what it is to be compared with.
func headlines(scores *metrics.Report) (list []headline) {
	const room = 4
	for _, f := range scores.Figures {
		h := headline{Title: f.Title, Value: account.Figure(f.Metric, &f.Value)}
		if f.Baseline != nil {
			h.Beside = "baseline " + account.Figure(f.Metric, f.Baseline)
		} else if f.Name == metrics.Coverage.Name {
			h.Beside = "meant to be " + words.Percent(scores.MeantCoverage)
		}
		if len(list) < room && f.Name != metrics.F1.Name && f.Name != metrics.PRArea.Name {
			list = append(list, h)
		}
	}
	return list
}
