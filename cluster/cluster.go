// Package cluster runs the tasks of package task on many machines. Temporal
// queues and retries them, and a shared folder, S3 or GCS holds their data.
//
// A job is a [task.Batch] of one task, its lead: ordinary code that runs on a
// worker and asks for further batches, each of which becomes a workflow. Temporal
// sees only names and keys. If the lead's worker is lost another starts it
// again, and it passes quickly over the tasks whose results are in the store.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/kernfit/kernfit/data"
)

// Options say how to reach a cluster. Temporal's own environment variables and
// configuration file give the rest: namespace, TLS and API key.
type Options struct {
	// Address is the server's host:port. Empty leaves it to Temporal's settings.
	Address string
	// Version names the program. A worker refuses the jobs of another.
	Version string
	// Log hears of what goes wrong and is tried again. Nil is silent.
	Log *slog.Logger
}

// A Cluster is a connection to a Temporal server.
type Cluster struct {
	temporal client.Client
	version  string
}

// Dial connects to a server, or fails within seconds.
func Dial(ctx context.Context, o Options) (*Cluster, error) {
	settings, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, data.Invalid("in Temporal's settings: %w", err)
	}
	settings.HostPort = cmp.Or(o.Address, settings.HostPort, client.DefaultHostPort)
	if strings.ContainsAny(settings.HostPort, "@?") || strings.HasPrefix(settings.HostPort, "http") && strings.Contains(settings.HostPort, "://") {
		return nil, data.Invalid("the address of a cluster is HOST:PORT; give an API key in TEMPORAL_API_KEY")
	}
	host, _ := os.Hostname() // only a label
	settings.Identity = fmt.Sprintf("%d@%s", os.Getpid(), host)
	settings.Logger = log.NewStructuredLogger(cmp.Or(o.Log, slog.New(slog.DiscardHandler)))
	temporal, err := client.DialContext(ctx, settings)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", settings.HostPort, err)
	}
	return &Cluster{temporal, o.Version}, nil
}

// Close ends the connection. Jobs go on.
func (c *Cluster) Close() { c.temporal.Close() }
