package cluster

import (
	"context"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/gcsblob" // gs://
	_ "gocloud.dev/blob/s3blob"  // s3://

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

// A location is a path on this machine or in a bucket. It holds no secret, and so may be printed and sent.
type location struct {
	// Scheme is s3 or gs, or empty for a path on this machine.
	Scheme, Bucket string
	// Path is absolute on this machine. In a bucket it has no slash at either end.
	Path string
	// Settings is the query of the bucket's URL.
	Settings string
}

// plainSettings are those of gocloud.dev's query parameters that neither are a secret nor name one.
var plainSettings = []string{
	"region", "endpoint", "use_path_style", "disable_https", "hostname_immutable", "dualstack", "fips", "accelerate",
	"profile", "anonymous", "ssetype", "kmskeyid", "request_checksum_calculation", "response_checksum_validation", "universe_domain",
}

// query tells the ? that starts a URL's query from the one of a pattern.
var query = regexp.MustCompile(`\?[^/]*=`)

const credentialsHint = "give credentials in the environment, as for the cloud's own tools"

// parseLocation takes a path or a URL, whose path is literal. No error quotes it, since it may hold a secret.
func parseLocation(text string) (l location, err error) {
	if !task.IsURL(text) {
		l.Path, err = filepath.Abs(text)
		return l, err
	}
	if at := query.FindStringIndex(text); at != nil {
		bare, settings := text[:at[0]], text[at[0]+1:]
		if l, err = parseLocation(bare); err != nil {
			return l, err
		}
		l.Settings = settings
		return l, l.checkSettings()
	}
	scheme, rest, _ := strings.Cut(text, "://")
	host, path, _ := strings.Cut(rest, "/")
	switch {
	case strings.ContainsAny(host, "@:"):
		return l, data.Invalid("a URL cannot hold a user, a password or a port; %s, and a server as ?endpoint=URL", credentialsHint)
	case scheme == "file" && (host == "" || host == "localhost"):
		if runtime.GOOS != "windows" {
			path = "/" + path
		}
		return location{Path: filepath.Clean(path)}, nil
	case (scheme == "s3" || scheme == "gs") && host != "":
		return location{Scheme: scheme, Bucket: host, Path: strings.Trim(path, "/")}, nil
	}
	return l, data.Invalid("a URL must be s3://BUCKET/PATH, gs://BUCKET/PATH or file:///PATH")
}

func (l location) checkSettings() error {
	settings, err := url.ParseQuery(l.Settings)
	if err != nil || l.local() {
		return data.Invalid("only the URL of a bucket takes settings, as ?NAME=VALUE&NAME=VALUE")
	}
	for name, values := range settings {
		if !slices.Contains(plainSettings, name) {
			return data.Invalid("a URL takes only the settings %s; %s", strings.Join(plainSettings, ", "), credentialsHint)
		}
		if strings.ContainsAny(strings.Join(values, ""), "@?") {
			return data.Invalid("the %s in a URL cannot hold a user, a password or a query; %s", name, credentialsHint)
		}
	}
	return nil
}

func (l location) local() bool { return l.Scheme == "" }

// String leaves out the settings.
func (l location) String() string {
	if l.local() {
		return l.Path
	}
	return strings.TrimSuffix(l.Scheme+"://"+l.Bucket+"/"+l.Path, "/")
}

// holds reports whether other is l or lies under it, by name alone.
func (l location) holds(other location) bool {
	within, err := filepath.Rel(l.Path, other.Path)
	return l.Scheme == other.Scheme && l.Bucket == other.Bucket && err == nil && filepath.IsLocal(within)
}

// buckets keeps each open by its URL, with its connections and credentials, for the life of the process.
var buckets sync.Map

func (l location) bucket(ctx context.Context) (*blob.Bucket, error) {
	address := l.Scheme + "://" + l.Bucket + "?" + l.Settings
	if open, ok := buckets.Load(address); ok {
		return open.(*blob.Bucket), nil
	}
	b, err := blob.OpenBucket(context.WithoutCancel(ctx), address) // Google's credentials keep the context
	if err != nil {
		return nil, data.Invalid("%w", err)
	}
	buckets.Store(address, b)
	return b, nil
}
