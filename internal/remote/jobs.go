package remote

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/cluster"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/cli"
)

const addressUsage = "the Temporal server's `ADDRESS` (default: from Temporal's settings, or localhost:7233)"

// jobs is the command of that name, with its flags.
type jobs struct {
	cli.Session
	address, store, output string
	force                  bool
}

func jobsCommand(s cli.Session) *cobra.Command {
	f := &jobs{Session: s}
	lister := func(use, short string) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: s.Operands(), ValidArgsFunction: cobra.NoFileCompletions, RunE: f.connected(f.list)}
	}
	command := lister("jobs", "List, follow and cancel the jobs of a cluster")
	command.Example = `  kernfit-cluster jobs --cluster temporal:7233
  kernfit-cluster jobs follow kernfit-3f9c2a71d0be --cluster temporal:7233`
	following := f.onJob("follow", "Wait for a job, print its result and write its output file", f.follow)
	following.Flags().StringVarP(&f.output, "output", "o", "", "write the output to `FILE`, and not where the job's command said")
	following.Flags().BoolVar(&f.force, "force", false, "replace the output even if it holds another kind of file")
	command.AddCommand(lister("list", "List the jobs that the server remembers"), following,
		f.onJob("cancel", "Stop a running job, and remove its data from the store", func(ctx context.Context, j *cluster.Job) error { return j.Cancel(ctx) }),
		f.onJob("drop", "Remove an ended job's outcome from the store, unfetched", func(ctx context.Context, j *cluster.Job) error { return j.Drop(ctx) }))
	for _, c := range append(command.Commands(), command) {
		c.Flags().StringVar(&f.address, "cluster", "", addressUsage)
		c.Flags().StringVar(&f.store, "store", "", "the store's `URL` or folder, if it has another here than where the job was started")
	}
	return command
}

func (f *jobs) connected(run func(ctx context.Context, c *cluster.Cluster, args []string) error) func(*cobra.Command, []string) error {
	return f.Action(func(ctx context.Context, args []string) error {
		c, err := cluster.Dial(ctx, cluster.Options{Address: f.address})
		if err != nil {
			return err
		}
		defer c.Close()
		return run(ctx, c, args)
	})
}

func (f *jobs) onJob(name, short string, run func(context.Context, *cluster.Job) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID", Short: short, Args: f.Operands("ID"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: f.connected(func(ctx context.Context, c *cluster.Cluster, args []string) error {
			j, err := c.Job(ctx, args[0], f.store)
			if err != nil {
				return err
			}
			return run(ctx, j)
		}),
	}
}

func (f *jobs) list(ctx context.Context, c *cluster.Cluster, _ []string) error {
	all, err := c.Jobs(ctx)
	if err != nil {
		return err
	}
	r, records := account.New(), []map[string]any{}
	table := r.Blocks[0]
	table.Align = "lllrl"
	table.Add("Job", "State", "Started", "Time", "Command")
	for _, j := range all {
		table.Add(j.ID, string(j.State), j.Started.Local().Format(time.DateTime), j.Elapsed.Round(time.Second).String(), j.Title)
		records = append(records, map[string]any{"job": j.ID, "state": j.State, "started": j.Started, "seconds": j.Elapsed.Seconds(), "command": j.Title})
	}
	r.Set("jobs", records)
	return f.Print(r)
}

// follow takes a path from the store only for the one who put it there.
func (f *jobs) follow(ctx context.Context, j *cluster.Job) error {
	r, err := readReceipt(ctx, j)
	switch {
	case err != nil:
		return err
	case f.output != "" && r.Output == "":
		return data.Invalid("-o: this job writes no file, only to standard output")
	case f.output == "-":
		return data.Invalid("-o: give the name of a file")
	case f.output != "":
		r.Output, r.Force = f.output, false
	case r.Output != "" && r.Sender != sender():
		return data.Invalid("%s started this job, to write %s; say with -o where that goes here", r.Sender, r.Output)
	}
	if err := f.CheckOutput(r.Command, r.Output, r.Force || f.force); err != nil {
		return err
	}
	return follow(ctx, f.Session, j, f.address, r.Output)
}
