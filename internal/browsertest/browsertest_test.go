package browsertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAPageIsLoadedAndItsScriptsRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><script>document.title = 6 * 7</script>")
	}))
	defer server.Close()
	if title := Eval[string](Open(t, server.URL), "document.title"); title != "42" {
		t.Errorf("the title is %q", title)
	}
}
