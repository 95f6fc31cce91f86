// Package browsertest opens the project's own pages in a headless Chromium, for tests.
package browsertest

import (
	"context"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience ends a test whose browser hangs. A start takes a second or two on an idle machine.
const patience = 3 * time.Minute

// A Tab is a browser's one tab. Its methods end the test on an error.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Open starts a browser that lasts as long as the test, and loads url, which
// is a file or on loopback. It skips the test where chromium is not on the PATH.
func Open(t testing.TB, url string) *Tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this test needs chromium on the PATH")
	}
	// chromedp itself turns off background networking, and the sandbox for root only.
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	tab := &Tab{t, ctx}
	tab.Do(chromedp.Navigate(url))
	return tab
}

// Do takes steps such as [chromedp.Click] or [chromedp.EmulateViewport].
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	if err := chromedp.Do(tab.ctx, steps...); err != nil {
		tab.t.Fatal(err)
	}
}

// Run returns the result of an action, such as [chromedp.FullScreenshot].
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		tab.t.Fatal(err)
	}
	return result
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[T](expression))
}
