//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestServeAnswersAsPredictDoesAndDrainsOnSIGTERM(t *testing.T) {
	const token = "open-sesame"
	path, rows := fittedModel(t), repository+"/examples/flats.train.csv"
	want, err := exec.Command("kernfit", "predict", path, rows, "--keep", "floor").Output()
	must(t, err)
	body, err := os.ReadFile(rows)
	must(t, err)

	var logged bytes.Buffer
	command := exec.CommandContext(t.Context(), "kernfit", "serve", path, "--listen", "127.0.0.1:0")
	command.Env, command.Stderr = append(os.Environ(), "KERNFIT_TOKEN="+token), &logged
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	greeting, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	_, url, _ := strings.Cut(strings.TrimSpace(greeting), ".kf at ")
	url += "/predict?keep=floor"

	bare, err := http.Post(url, "text/csv", strings.NewReader("floor\n1\n"))
	must(t, err)
	must(t, bare.Body.Close())

	// The client sends the body only once the handler asks for it, so the signal comes in the midst of the request.
	slow, sender := io.Pipe()
	go func() {
		_, _ = sender.Write(body[:100])
		_ = command.Process.Signal(syscall.SIGTERM)
		time.Sleep(time.Second) // longer than other commands get after a signal
		_, _ = sender.Write(body[100:])
		_ = sender.Close()
	}()
	request, err := http.NewRequest(http.MethodPost, url, slow)
	must(t, err)
	request.Header, request.ContentLength = http.Header{"Authorization": {"Bearer " + token}, "Expect": {"100-continue"}}, int64(len(body))
	response, err := (&http.Transport{ExpectContinueTimeout: time.Minute}).RoundTrip(request)
	must(t, err)
	got, err := io.ReadAll(response.Body)
	must(t, err)
	must(t, command.Wait())
	if bare.StatusCode != http.StatusUnauthorized || !bytes.Equal(got, want) || strings.Contains(greeting+logged.String(), token) {
		t.Errorf("without the token %d; with it %.200s; the server said %s%s", bare.StatusCode, got, greeting, &logged)
	}
}
