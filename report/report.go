// Package report shows a model: what it is, how good it is on some rows, and the
// pictures that suit it. A report is written as one HTML page that needs nothing
// else, and each of its pictures as SVG or PNG.
//
// Figures, curves and histograms count all rows. Dots are a sample, so that a
// page is small however many rows there are.
package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// Options adjust a report. The zero value works.
type Options struct {
	// Title heads the page. It defaults to one made of the target's name.
	Title string
	// Columns names one or two numeric inputs to draw along. It defaults to those that matter most.
	Columns []string
	// Seed picks the rows that are drawn as dots, and any random functions.
	Seed uint64
}

// A Report is the contents of a page.
type Report struct {
	Title string
	// Summary has a few paragraphs in plain words.
	Summary []string
	// Scores is nil where the rows lack the target.
	Scores *metrics.Report
	// Pictures has the most telling one first.
	Pictures []*Picture

	sections []section
}

// A section is a heading over some of the tables that the command prints.
type section struct {
	Heading string
	Blocks  []*account.Block
}

// A Picture is one chart of a report.
type Picture struct {
	// Name is a short word such as "roc", which no other picture of the report has.
	Name string
	// Title says what it shows, and Caption how to read it.
	Title, Caption string

	chart *chart.Chart
}

// WriteSVG writes the picture under its title.
func (p *Picture) WriteSVG(w io.Writer) error {
	_, err := w.Write(p.chart.SVG(p.Title))
	return err
}

// WritePNG writes the picture under its title, 960 pixels wide.
func (p *Picture) WritePNG(w io.Writer) error { return p.chart.WritePNG(w, p.Title) }

// Picture returns the picture of that name. Its error lists the names that there are.
func (r *Report) Picture(name string) (*Picture, error) {
	var names []string
	for _, p := range r.Pictures {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, data.Invalid("this report has no picture %q; it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// add numbers a name that is taken.
func (r *Report) add(name, title string, c *chart.Chart, caption ...string) {
	p := &Picture{Name: name, Title: title, Caption: strings.Join(strings.Fields(strings.Join(caption, " ")), " "), chart: c}
	for k := 2; slices.ContainsFunc(r.Pictures, func(other *Picture) bool { return other.Name == p.Name }); k++ {
		p.Name = fmt.Sprintf("%s-%d", name, k)
	}
	r.Pictures = append(r.Pictures, p)
}

// New reports on a model and some rows, which are best ones that it was not
// fitted to. Without their targets, it leaves out what needs the truth.
func New(ctx context.Context, m model.Model, d *data.Set, options Options) (*Report, error) {
	if m == nil {
		return nil, data.Invalid("there is no model to report on")
	}
	s, err := newStudy(ctx, m, d, options)
	if err != nil {
		return nil, err
	}
	s.describe(ctx)
	job.Stage(ctx, "drawing")
	for _, draw := range s.drawings() {
		if err := cmp.Or(ctx.Err(), draw(ctx)); err != nil {
			return nil, err
		}
	}
	s.addRelevance()
	s.addSearch()
	return s.Report, nil
}

// drawings lists what adds the pictures of the model's task. Each adds only what the model's outputs allow.
func (s *study) drawings() []func(context.Context) error {
	switch s.task {
	case model.Classification:
		return []func(context.Context) error{s.addRegions, s.addConfusion, s.addCurves, s.addCalibration, s.addClassScores}
	case model.Regression:
		return []func(context.Context) error{s.addRegression}
	case model.Novelty:
		return []func(context.Context) error{s.addNovelty, s.addRegions}
	case model.Density:
		return []func(context.Context) error{s.addDensity}
	}
	return nil
}

// describe adds the words and tables.
func (s *study) describe(ctx context.Context) {
	subject := cmp.Or(words.Listing(s.input.Targets), s.input.Target)
	if s.Title = "Predicting " + subject; subject == "" || !s.task.Supervised() {
		s.Title = fmt.Sprintf("A %s model", s.task)
	}
	s.Title = cmp.Or(s.options.Title, s.Title)
	s.Summary = []string{s.description.Introduction()}

	if s.Scores == nil {
		s.Summary = append(s.Summary, "These rows have no target, so this page shows what the model answers, and not how often it is right.")
	} else {
		opening, scores := "On "+words.Count(s.Scores.Rows, "row"), account.New()
		if s.rows.Source != "" {
			opening += " of " + filepath.Base(s.rows.Source) // a page gets passed on, and the folder is nobody's business
		}
		account.AddScores(ctx, scores, opening, s.Scores)
		s.Summary = append(s.Summary, account.Verdict(opening, s.Scores))
		if len(s.Scores.Figures) > 1 {
			s.sections = []section{{"Scores", scores.Blocks}}
		}
		if s.Scores.Rows == s.description.Rows {
			s.Summary = append(s.Summary, "That is as many rows as it was fitted to. If they are the same rows, these figures flatter it; judge it on others.")
		}
	}
	facts := account.New()
	facts.Line("Method", "%s", account.Method(s.model))
	s.description.AddTo(facts)
	s.sections = append(s.sections, section{"The model", facts.Blocks})
}
