package report

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/mercer"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cloud returns normal rows in columns a, b, c, … that have the means 100, 200, 300, ….
func cloud(rows, width int) *data.Set {
	random := rand.New(rand.NewPCG(1, uint64(rows)))
	values := each(upTo(rows*width), func(at int) float64 { return 100*float64(1+at%width) + random.NormFloat64() })
	return &data.Set{
		X:       must(data.NewDense(rows, width, values)),
		Columns: each(upTo(width), func(j int) data.Column { return data.Column{Name: string(rune('a' + j))} }),
	}
}

// valued has 3·a + b as its target, and some noise.
func valued(d *data.Set) *data.Set {
	return d.WithTarget(&data.Target{Name: "y", Values: each(upTo(d.Len()), func(i int) float64 {
		return 3*d.X.Row(i).At(0) + d.X.Row(i).At(1) + 0.1*math.Sin(float64(i))
	})})
}

// classed has classes that are stripes of a.
func classed(d *data.Set, classes int) *data.Set {
	return d.WithTarget(&data.Target{Name: "kind", Labels: each(columnOf(d, 0), func(a float64) string {
		return fmt.Sprint("k", int(float64(classes)*math.Erfc((100-a)/math.Sqrt2)/2))
	})})
}

func texts(rows int) *data.Set {
	d := &data.Set{X: data.Zeros(rows, 0), Text: []data.TextColumn{{Name: "note"}}, Target: &data.Target{Name: "kind"}}
	for i := range rows {
		kind := []string{"apple", "engine"}[i%2]
		d.Text[0].Values = append(d.Text[0].Values, fmt.Sprintf("this is the %s of number %d, as we said on day %d", kind, i, i%7))
		d.Target.Labels = append(d.Target.Labels, kind)
	}
	return d
}

func fit(t *testing.T, text string, d *data.Set) model.Model {
	t.Helper()
	m, err := kernfit.Fit(t.Context(), text, d)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func reportOn(t *testing.T, m model.Model, d *data.Set, options Options) *Report {
	t.Helper()
	r, err := New(t.Context(), m, d, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func pageOf(t *testing.T, r *Report) string {
	t.Helper()
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func names(r *Report) string {
	return strings.Join(each(r.Pictures, func(p *Picture) string { return p.Name }), " ")
}

// checkDrawn requires every picture to be well-formed XML, with no number in it that is not finite.
func checkDrawn(t *testing.T, r *Report) {
	t.Helper()
	for _, p := range r.Pictures {
		var svg bytes.Buffer
		if err := p.WriteSVG(&svg); err != nil || strings.Contains(svg.String(), "NaN") || strings.Contains(svg.String(), "Inf") {
			t.Errorf("%s is not finite, or gives the error %v", p.Name, err)
		}
		if err := xml.Unmarshal(svg.Bytes(), new(struct{})); err != nil {
			t.Errorf("%s: %v", p.Name, err)
		}
	}
	if strings.Contains(pageOf(t, r), "NaN") {
		t.Error("the page says NaN")
	}
}

func TestEachModelGetsThePicturesThatSuitIt(t *testing.T) {
	several := valued(cloud(80, 2))
	several.Target.More = []data.Target{{Name: "z", Values: columnOf(several, 1)}}
	for _, c := range []struct {
		spec string
		rows *data.Set
		want string
	}{
		{"calibrate(svc)", classed(cloud(120, 2), 2), "regions confusion roc pr calibration scores relevance"},
		{"svc(c={1,10}, kernel=rbf(gamma={0.1,1}))", classed(cloud(120, 3), 3), "regions confusion roc pr relevance search"},
		{"svc(kernel={linear,rbf})", classed(cloud(120, 20), 2), "regions confusion roc pr scores relevance search"},
		{"logistic", classed(cloud(300, 20), 15), "regions confusion roc pr calibration relevance"},
		{"bayes", classed(cloud(120, 1), 3), "profile confusion roc pr calibration"},
		{"tfidf | svc(kernel=linear)", texts(80), "regions confusion roc pr scores weights"},
		{"svc(kernel=spectrum)", texts(40), "confusion roc pr scores"},
		{"svr(c={1,10})", valued(cloud(80, 2)), "fit fit-2 predicted residuals errors relevance search"},
		{"gp", valued(cloud(40, 1)), "fit samples predicted residuals errors"},
		{"ridge", several, "fit predicted fit-2 predicted-2 relevance"},
		{"oneclass", cloud(120, 2), "scores sequence regions relevance"},
		{"oneclass", cloud(120, 20), "scores sequence regions relevance"},
		{"kde", cloud(120, 1), "density"},
		{"tame | kde", cloud(120, 1), "scores"},
		{"standardize | histogram", cloud(120, 2), "regions density density-2 scores relevance"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			t.Parallel()
			m := fit(t, c.spec, c.rows)
			r := reportOn(t, m, c.rows, Options{})
			if names(r) != c.want {
				t.Errorf("the pictures are %s, and not %s", names(r), c.want)
			}
			checkDrawn(t, r)
			for _, awkward := range []*data.Set{c.rows.Slice(0, 1), c.rows.Subset([]int{3, 3, 3}), c.rows.WithTarget(nil)} {
				checkDrawn(t, reportOn(t, m, awkward, Options{}))
			}
		})
	}
}

func TestMissingFarAndUnseenValuesAreDrawn(t *testing.T) {
	d := classed(cloud(100, 3), 2)
	m := fit(t, "calibrate(svc)", d)
	_, _, values := d.X.Arrays()
	values = slices.Clone(values)
	values[0], values[4], values[6] = math.NaN(), 1e100, -1e-300
	for i := range d.Len() {
		values[3*i+2] = math.NaN()
	}
	d = d.WithX(must(data.NewDense(100, 3, values)), d.Columns)
	d.Target.Labels[5], d.Target.Labels[6] = "", "unseen"
	checkDrawn(t, reportOn(t, m, d, Options{}))
	checkDrawn(t, reportOn(t, m, d, Options{Columns: []string{"c", "b"}}))
}

func TestOneFarRowDoesNotSqueezeTheNoveltyScores(t *testing.T) {
	d := cloud(200, 1)
	m := fit(t, "calibrate(kde)", d)
	r := reportOn(t, m, d.WithX(must(data.NewDense(201, 1, append(columnOf(d, 0), 1e6))), d.Columns), Options{})
	if p := must(r.Picture("scores")); p.chart.X.Min < -100 || !strings.Contains(p.Caption, "drawn at that value") {
		t.Errorf("the axis starts at %v, and the caption is %q", p.chart.X.Min, p.Caption)
	}
	if first := r.sections[0].Blocks[0].Rows[1]; first[0] != "row 201" || first[2] != "1000000" {
		t.Errorf("the most unusual row is %q", first)
	}
}

func TestTheSummarySaysWhenAModelIsNoBetterThanTheBaseline(t *testing.T) {
	d := classed(cloud(100, 2), 2)
	m := fit(t, "svc", d)
	if summary := reportOn(t, m, d, Options{}).Summary; !strings.Contains(summary[1], "fewer mistakes") && !strings.Contains(summary[1], "no mistake") || !strings.Contains(summary[2], "flatter") {
		t.Errorf("on its own rows: %q", summary)
	}
	d = d.Slice(0, 50)
	d.Target.Labels = each(d.Target.Labels, strings.NewReplacer("0", "1", "1", "0").Replace)
	if summary := reportOn(t, m, d, Options{}).Summary; len(summary) != 2 || !strings.Contains(summary[1], "no better than the baseline") {
		t.Errorf("on swapped labels: %q", summary)
	}
}

func TestAPageStaysSmallAndKeepsRareClasses(t *testing.T) {
	m, d := fit(t, "svc", classed(cloud(100, 2), 2)), classed(cloud(100_000, 2), 2)
	d.Target.Labels[77] = "rare"
	if s := must(newStudy(t.Context(), m, d, Options{})); !slices.Contains(s.shown, 77) {
		t.Error("the one row of a class is not drawn")
	}
	if size := len(pageOf(t, reportOn(t, m, d, Options{}))); size > 250_000 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestAPageDependsOnlyOnItsSeed(t *testing.T) {
	m, d := fit(t, "svc", classed(cloud(200, 14), 3)), classed(cloud(1500, 14), 3)
	first := pageOf(t, reportOn(t, m, d, Options{}))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if pageOf(t, reportOn(t, m, d, Options{})) != first || pageOf(t, reportOn(t, m, d, Options{Seed: 1})) == first {
		t.Error("the same seed gives another page, or another seed the same")
	}
}

func TestAPictureIsFoundByNameAndWrittenAsPNG(t *testing.T) {
	d := valued(cloud(50, 2))
	r := reportOn(t, fit(t, "ridge", d), d, Options{Columns: []string{"b"}})
	p := must(r.Picture("fit"))
	var file bytes.Buffer
	if err := p.WritePNG(&file); err != nil || must(png.Decode(&file)).Bounds().Dx() != 960 || p.Title != "The fit along b" {
		t.Errorf("%q is not 960 pixels wide, or gives the error %v", p.Title, err)
	}
	if _, err := r.Picture("roc"); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "fit, predicted") {
		t.Errorf("the error is %v", err)
	}
	_, closed := io.Pipe()
	_ = closed.Close()
	if r.WriteHTML(closed) == nil || p.WriteSVG(closed) == nil || p.WritePNG(closed) == nil {
		t.Error("a failed write is not reported")
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	d := valued(cloud(50, 3))
	m := fit(t, "ridge", d)
	for _, columns := range [][]string{{"nope"}, {"a", "a"}, {"a", "b", "c"}} {
		if _, err := New(t.Context(), m, d, Options{Columns: columns}); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("the columns %v give the error %v", columns, err)
		}
	}
	for _, rows := range []*data.Set{nil, d.Slice(0, 0), cloud(5, 2)} {
		if _, err := New(t.Context(), m, rows, Options{}); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("unfit rows give the error %v", err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ctx, m, d, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gives the error %v", err)
	}
}

func TestEachKernelGetsThePicturesThatSuitIt(t *testing.T) {
	for text, want := range map[string]string{
		"matern": "kernel samples spectrum fourier", "linear": "kernel samples spectrum", "chi2": "kernel samples spectrum",
		"tanh": "kernel spectrum", "box": "kernel spectrum fourier", "spectrum": "kernel spectrum",
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			r := must(OfKernel(t.Context(), must(mercer.Check(t.Context(), must(spec.ParseKernel(text)), nil)), Options{}))
			if checkDrawn(t, r); names(r) != want {
				t.Errorf("the pictures are %s, and not %s", names(r), want)
			}
		})
	}
}
