package serve_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/kernfit/kernfit/internal/browsertest"
	"github.com/kernfit/kernfit/serve"
)

func TestThePageShowsMarkupAsText(t *testing.T) {
	const (
		weight = `<img src=x onerror="document.title='hit'">`
		large  = `</p><script>document.title='hit'</script>`
	)
	names := []string{weight, "<b>sent</b>", "__proto__", "'&amp;\"", "<i>size</i>"}
	m := fit(t, "calibrate(svc)", parcels(strings.Join(names, ","), func(i int) string { return []string{"<u>small", "&lt;", large}[i%3] }))
	url, _ := run(t, handler(t, m, serve.Options{Name: "<em>sizes</em>", Token: "open-sesame"}))
	tab := browsertest.Open(t, url)
	enter := func(field, text string) {
		tab.Do(chromedp.WaitVisible(chromedp.CSS(field)), chromedp.SendKeys(chromedp.CSS(field), text))
	}
	texts := func(selector string) []string {
		tab.Do(chromedp.WaitVisible(chromedp.CSS(selector)))
		return browsertest.Eval[[]string](tab, `[...document.querySelectorAll("`+selector+`")].map((e) => e.textContent)`)
	}

	enter("#token", "open-sesame\r")
	if got := texts("#fields label"); !slices.Equal(got, names[:4]) {
		t.Errorf("the fields are %q", got)
	}
	enter("#cell3", "<s>sea</s>")
	enter("#cell0", "21.5\r")
	if got := texts(".headline, .notice"); len(got) != 2 || got[0] != large || !strings.Contains(got[1], "<s>sea</s>") {
		t.Errorf("the answer is %q", got)
	}
	if got := texts(".line span:first-child"); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"&lt;", large, "<u>small"}) {
		t.Errorf("the classes are %q", got)
	}
	enter("#cell0", "<b>\r")
	if got := texts("#answer .error")[0]; !strings.HasPrefix(got, "column "+weight) {
		t.Errorf("the error is %q", got)
	}
	if n := browsertest.Eval[int](tab, `document.body.querySelectorAll("img, script, b, i, u, s, em").length`); n > 0 || texts("h1")[0] != "<em>sizes</em>" {
		t.Errorf("users' text made %d elements, and the heading is %q", n, texts("h1"))
	}
	tab.Do(chromedp.EmulateViewport(360, 740))
	if browsertest.Eval[bool](tab, `document.documentElement.scrollWidth > innerWidth`) {
		t.Error("the page is wider than a phone")
	}
}
