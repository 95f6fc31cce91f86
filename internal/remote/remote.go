// Package remote joins the command line to package cluster. A job is the command
// itself: its inputs are uploaded, a worker replays it, and what it wrote is fetched.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/cluster"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/task"
)

// Temporal is the [cli.Remote] of kernfit-cluster.
type Temporal struct{}

// Commands implements [cli.Remote].
func (Temporal) Commands(s cli.Session) []*cobra.Command {
	return []*cobra.Command{workerCommand(s), jobsCommand(s)}
}

// A receipt says where a job's output file belongs, and who asked for it there.
type receipt struct {
	Command, Output, Sender string
	Force                   bool
}

// sender names this user and machine, as far as they are known.
func sender() string {
	name, _ := os.Hostname()
	if u, err := user.Current(); err == nil {
		name = u.Username + "@" + name
	}
	return name
}

// Send implements [cli.Remote].
func (Temporal) Send(ctx context.Context, s cli.Session, o cli.Order) (err error) {
	if o.Output != "" {
		if o.Output, err = filepath.Abs(o.Output); err != nil {
			return err
		}
	}
	c, err := cluster.Dial(ctx, cluster.Options{Address: o.Address, Version: cli.Build()})
	if err != nil {
		return err
	}
	defer c.Close()
	j, err := submit(ctx, c, o, s.Stdin())
	if err != nil {
		return err
	}
	if !o.Detach {
		return follow(ctx, s, j, o.Address, o.Output)
	}
	r := account.New()
	r.Set("job", j.ID)
	r.Blocks[0].Add(j.ID)
	return s.Print(r)
}

func submit(ctx context.Context, c *cluster.Cluster, o cli.Order, stdin io.Reader) (*cluster.Job, error) {
	u := uploader{stdin: stdin, store: o.Store}
	defer u.close()
	return c.Submit(ctx, cluster.Request{
		Store: o.Store,
		Title: strings.Join(append(o.Args[:1:1], o.Inputs...), " "),
		Prepare: func(ctx context.Context) (task.Batch, error) {
			w := command{Args: o.Args, Inputs: make([]cli.Input, len(o.Inputs)), Output: o.Output}
			for k, path := range o.Inputs {
				var err error
				if w.Inputs[k], err = u.input(ctx, path); err != nil {
					return task.Batch{}, err
				}
			}
			kept := cluster.Keep(ctx, receiptPart, func(w io.Writer) error {
				return json.NewEncoder(w).Encode(receipt{o.Args[0], o.Output, sender(), o.Force})
			})
			b, err := task.Prepare(ctx, o.Args[0], w, 1)
			return b, errors.Join(kept, err)
		},
	})
}

// say prints a message to standard error, even with --quiet.
func say(s cli.Session, format string, args ...any) {
	_, _ = fmt.Fprintf(s.Log(), format, args...) // there is nowhere left to report a failure
}
