//go:build unix

// Command load is the part of serving.py and survey.py that must be in Go.
//
//	load trial SPEC TRAIN TEST MODEL
//	                             the seconds of each stage of a fit through the library, and its scores
//	load row MODEL DATA          the seconds and allocations of one row through a predictor
//	load empty                   a server whose handler does nothing; prints its URL
//	load post URL SECONDS N FILE the answers a second to N clients that post FILE, by status
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 5 && args[0] == "trial":
		trial(args[1], args[2], args[3], args[4])
	case len(args) == 3 && args[0] == "row":
		row(must(kernfit.Load(args[1])), args[2])
	case len(args) == 1 && args[0] == "empty":
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		report(map[string]string{"url": "http://" + listener.Addr().String()})
		log.Fatal(http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	case len(args) == 5 && args[0] == "post":
		post(args[1], must(time.ParseDuration(args[2]+"s")), must(strconv.Atoi(args[3])), must(os.ReadFile(args[4])))
	default:
		log.Fatal("usage: load trial SPEC TRAIN TEST MODEL | row MODEL DATA | empty | post URL SECONDS N FILE")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func report(figures any) { must(0, json.NewEncoder(os.Stdout).Encode(figures)) }

func row(m model.Model, path string) {
	ctx := context.Background()
	rows := must(table.Read(ctx, path, table.Options{Schema: new(m.Summary().Input)}))
	predictor := model.NewPredictor(m)
	result := testing.Benchmark(func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			must(predictor.Predict(ctx, rows.X.Row(i%rows.Len()).Values))
		}
	})
	report(map[string]any{"seconds": result.T.Seconds() / float64(result.N), "allocations": result.AllocsPerOp()})
}

// post counts a request that gets no answer under status 0.
func post(url string, length time.Duration, clients int, body []byte) {
	var (
		mutex sync.Mutex
		group sync.WaitGroup
	)
	client, began, rates := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}, time.Now(), map[int]float64{}
	for range clients {
		group.Go(func() {
			for time.Since(began) < length {
				status := 0
				if response, err := client.Post(url, "", bytes.NewReader(body)); err == nil {
					if _, err := io.Copy(io.Discard, response.Body); err == nil && response.Body.Close() == nil {
						status = response.StatusCode
					}
				}
				mutex.Lock()
				rates[status]++
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	for status := range rates {
		rates[status] /= time.Since(began).Seconds()
	}
	report(rates)
}
