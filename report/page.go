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

type headline struct{ Title, Value, Baseline string }

type figure struct {
	*Picture
	SVG template.HTML
}

// WriteHTML writes the report as one page, which has no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	const mostHeadlines = 4
	p := page{Title: r.Title, Summary: r.Summary, Sections: r.sections}
	p.Figures = each(r.Pictures, func(picture *Picture) figure {
		return figure{picture, template.HTML(picture.chart.SVG(""))} // the library has escaped its text
	})
	for k := 0; r.Scores != nil && k < len(r.Scores.Figures) && len(p.Headlines) < mostHeadlines; k++ {
		if f := r.Scores.Figures[k]; f.Name != metrics.F1.Name && f.Name != metrics.PRArea.Name {
			p.Headlines = append(p.Headlines, headline{f.Title, account.Figure(f.Metric, &f.Value), account.Figure(f.Metric, f.Baseline)})
		}
	}
	return pageTemplate().Execute(w, p)
}
