// Package s3test gives tests an S3-compatible server on the loopback address.
package s3test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Secret is the key that [Isolate] gives the AWS SDK.
const Secret = "not-a-real-secret-key"

const bucket = "bucket"

// Isolate keeps the AWS SDK, here and in child processes, from any real account and from the metadata service. It is for TestMain.
func Isolate() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name) // the name is valid
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": Secret, "AWS_REGION": "us-east-1",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value) // the name is valid
	}
}

// A Server has one bucket, s3://bucket, in memory.
type Server struct {
	t       *testing.T
	address string
	backend *s3mem.Backend
}

// New starts a server for the length of a test. If admit is not nil it sees each request, with
// its object's key, once the body has arrived. It may wait, and false makes the request fail.
func New(t *testing.T, admit func(r *http.Request, key string) bool) *Server {
	s := &Server{t: t, backend: s3mem.New()}
	s.check(s.backend.CreateBucket(bucket))
	handler := gofakes3.New(s.backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || admit != nil && !admit(r, strings.TrimPrefix(r.URL.Path, "/"+bucket+"/")) {
			w.WriteHeader(http.StatusBadRequest) // which the SDK does not retry by itself
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.address = server.URL
	return s
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

// URL returns that of a prefix, with the settings that lead to this server.
func (s *Server) URL(prefix string) string {
	return "s3://" + bucket + "/" + prefix + "?use_path_style=true&endpoint=" + s.address
}

// Put stores an object.
func (s *Server) Put(key, content string) {
	_, err := s.backend.PutObject(bucket, key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil)
	s.check(err)
}

// Keys lists those that begin with start.
func (s *Server) Keys(start string) (keys []string) {
	objects, err := s.backend.ListBucket(bucket, &gofakes3.Prefix{HasPrefix: true, Prefix: start}, gofakes3.ListBucketPage{})
	s.check(err)
	for _, object := range objects.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}
