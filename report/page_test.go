package report

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/browsertest"
)

func fileURL(t *testing.T, page string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

func TestInABrowserMarkupStaysTextAndThePageFitsAPhone(t *testing.T) {
	const script, closer, class, category = "<script>x=1</script>", `</text></svg><img src=x>`, `<b>"&amp;'`, "<i>odd</i>"
	d := classed(cloud(120, 2), 2)
	d.Source, d.Target.Name = "<u>.csv", "<hr>\x00\u202e"
	d.Columns = []data.Column{{Name: script}, {Name: closer}}
	d.Target.Labels = each(d.Target.Labels, strings.NewReplacer("k0", class, "k1", strings.Repeat("long", 60)).Replace)
	d.Text = []data.TextColumn{{Name: "<style>", Values: slices.Repeat([]string{category, category, "-->"}, 40)}}

	tab := browsertest.Open(t, "about:blank")
	for _, text := range []string{"calibrate(svc(c={1,10}))", "oneclass"} {
		r := reportOn(t, fit(t, text, d), d, Options{Title: "</title><a>"})
		checkDrawn(t, r)
		tab.Do(chromedp.EmulateViewport(1100, 800), chromedp.Navigate(fileURL(t, pageOf(t, r))))
		if n := browsertest.Eval[int](tab, `document.querySelectorAll("script, img, b, i, u, hr, a, link, [src], [href]").length`); n > 0 {
			t.Errorf("%s: the page has %d elements that came from names, or that load something", text, n)
		}
		if title := browsertest.Run(tab, chromedp.Title()); title != "</title><a>" {
			t.Errorf("%s: the title is %q", text, title)
		}
		labels := browsertest.Eval[[]string](tab, `[...document.querySelectorAll("#regions svg text")].map(e => e.textContent)`)
		want := []string{script, closer, "Slice at <style> = " + category}
		if r.Scores.Confusion != nil {
			want = append(want, class)
		}
		for _, name := range want {
			if !slices.Contains(labels, name) {
				t.Errorf("%s: %q is not among the labels %q", text, name, labels)
			}
		}
		if body := browsertest.Eval[string](tab, "document.querySelector('header').innerText"); !strings.Contains(body, script+", "+closer) {
			t.Errorf("%s: the summary is %q", text, body)
		}
		for _, width := range []int64{1100, 360} {
			tab.Do(chromedp.EmulateViewport(width, 800))
			if !browsertest.Eval[bool](tab, "document.documentElement.scrollWidth <= innerWidth") {
				t.Errorf("%s: the page is wider than %d pixels", text, width)
			}
			if n := browsertest.Eval[int](tab, `[...document.querySelectorAll("figure svg")].filter(e => e.clientWidth > 300 && e.clientHeight > 200).length`); n != len(r.Pictures) {
				t.Errorf("%s: at %d pixels, %d of %d pictures are large enough to read", text, width, n, len(r.Pictures))
			}
		}
	}
}
