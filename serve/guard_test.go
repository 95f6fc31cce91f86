package serve_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/serve"
)

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for given, want := range map[string]string{"9000": "127.0.0.1:9000", "LocalHost:0": "127.0.0.1:0", "127.0.0.1:80": "127.0.0.1:80", "[::1]:80": "[::1]:80"} {
		if got, err := (serve.Options{}).Address(given); got != want {
			t.Errorf("%s is %s, %v", given, got, err)
		}
	}
	for _, address := range []string{":8080", "0.0.0.0:8080", "[::]:8080", "192.0.2.7:8080", "localhost.example:8080", "127.0.0.1.example:80"} {
		_, bare := serve.Options{}.Address(address)
		_, withToken := serve.Options{Token: "t"}.Address(address)
		_, optedOut := serve.Options{NoToken: true}.Address(address)
		if !errors.Is(bare, serve.ErrExposed) || withToken != nil || optedOut != nil {
			t.Errorf("%s: %v; with a token %v; opted out %v", address, bare, withToken, optedOut)
		}
	}
	for _, address := range []string{"", "localhost", "70000", "::1"} {
		if _, err := (serve.Options{}).Address(address); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%q gives %v", address, err)
		}
	}
}

func TestWithoutATokenOnlyLocalProgramsAndTheOwnPageAreAnswered(t *testing.T) {
	m := classifier(t)
	h, open := handler(t, m, serve.Options{}), handler(t, m, serve.Options{NoToken: true})
	with := func(change func(*http.Request)) *http.Request {
		r := request("/model", "")
		change(r)
		return r
	}
	foreignHost, foreignPeer := with(func(r *http.Request) { r.Host = "rebound.example:8080" }), with(func(r *http.Request) { r.RemoteAddr = "192.0.2.7:1234" })
	wantError(t, answer(h, foreignHost), http.StatusForbidden, "localhost")
	wantError(t, answer(h, foreignPeer), http.StatusForbidden, "own machine")
	for _, h := range []http.Handler{h, open} {
		for _, headers := range [][]string{{"Origin", "https://site.example"}, {"Origin", "null"}, {"Origin", "http://localhost:3000"}, {"Sec-Fetch-Site", "same-site"}, {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"}} {
			wantError(t, ask(h, "/predict", oneRow, headers...), http.StatusForbidden, "another origin")
			wantError(t, ask(h, "/model", "", headers...), http.StatusForbidden, "another origin")
		}
	}
	for name, status := range map[string]int{
		"the own page":     ask(h, "/predict", oneRow, "Origin", "http://localhost:8080", "Sec-Fetch-Site", "same-origin").Code,
		"a link":           ask(h, "/", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate").Code,
		"IPv6":             answer(h, with(func(r *http.Request) { r.Host, r.RemoteAddr = "[::1]:8080", "[::1]:1234" })).Code,
		"a host, opted in": answer(open, foreignHost).Code,
		"a peer, opted in": answer(open, foreignPeer).Code,
	} {
		if status != http.StatusOK {
			t.Errorf("%s gets status %d", name, status)
		}
	}
}

func TestATokenGuardsAllThatTellsOfTheModel(t *testing.T) {
	h := handler(t, classifier(t), serve.Options{Token: "open-sesame", Name: "private"})
	for path, body := range map[string]string{"/predict": oneRow, "/v2/models/private/infer": byColumn, "/model": "", "/metrics": "", "/v2": "", "/v2/models/private": ""} {
		for _, wrong := range []string{"", "Bearer", "Bearer open", "Bearer open-sesame!", "Basic open-sesame", "open-sesame"} {
			w := ask(h, path, body, "Authorization", wrong)
			if wantError(t, w, http.StatusUnauthorized, "token"); w.Header().Get("WWW-Authenticate") != "Bearer" {
				t.Errorf("the headers are %v", w.Header())
			}
		}
		if w := ask(h, path, body, "Authorization", "bearer open-sesame"); w.Code != http.StatusOK {
			t.Errorf("%s: status %d with the token", path, w.Code)
		}
	}
	for path, status := range map[string]int{"/": 200, "/page.js": 200, "/v2/health/ready": 200, "/v2/models/guess/ready": 404} {
		if w := ask(h, path, ""); w.Code != status || strings.Contains(w.Body.String(), "private") {
			t.Errorf("%s: status %d, %.100s", path, w.Code, w.Body)
		}
	}
	if _, err := serve.New(t.Context(), classifier(t), serve.Options{Token: "two words"}); err == nil || strings.Contains(err.Error(), "two words") {
		t.Errorf("a token with a space gives %v", err)
	}
}
