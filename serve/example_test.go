package serve_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/serve"
)

// Serve a model under a path of your own server.
func Example() {
	ctx := context.Background()
	fruit, err := data.FromMaps([]map[string]any{
		{"grams": 10, "kind": "cherry"}, {"grams": 12, "kind": "cherry"}, {"grams": 60, "kind": "plum"},
		{"grams": 70, "kind": "plum"}, {"grams": 160, "kind": "apple"}, {"grams": 180, "kind": "apple"},
	}, "kind")
	if err != nil {
		log.Fatal(err)
	}
	m, err := kernfit.Fit(ctx, "svc(c=10)", fruit)
	if err != nil {
		log.Fatal(err)
	}
	h, err := serve.New(ctx, m, serve.Options{})
	if err != nil {
		log.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.Handle("/fruit/", http.StripPrefix("/fruit", h))
	server := httptest.NewServer(routes)

	response, err := http.Post(server.URL+"/fruit/predict", "text/csv", strings.NewReader("grams\n65\n11\n"))
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	answer, _ := io.ReadAll(response.Body)
	fmt.Print(string(answer))
	// Output:
	// prediction
	// plum
	// cherry
}
