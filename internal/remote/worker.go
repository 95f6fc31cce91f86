package remote

import (
	"context"
	"log/slog"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/cluster"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

func workerCommand(s cli.Session) *cobra.Command {
	var (
		w                  cluster.Worker
		address, cacheSize string
	)
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run the tasks of a cluster's jobs",
		Long: `Worker joins a cluster, and runs tasks within --threads and --memory until it is stopped.
On SIGTERM or Ctrl-C it takes no more, and gives those that are running 25 seconds to finish.`,
		Example: `  kernfit-cluster worker --cluster temporal:7233 --memory 16GB
  kernfit-cluster worker --cluster temporal:7233 --store /mnt/scratch --data /mnt/shards`,
		Args:              s.Operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.Action(func(ctx context.Context, _ []string) (err error) {
			if w.Tasks < 0 {
				return data.Invalid("--tasks %d: give 1 or more", w.Tasks)
			}
			if w.CacheSize, err = cli.ParseSize("--cache-size", cacheSize); err != nil {
				return err
			}
			return work(ctx, s, address, w)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&address, "cluster", "", addressUsage)
	flags.StringVar(&w.Store, "store", "", "use only the store at `URL`, or in a folder (default: the one that each job names)")
	flags.StringArrayVar(&w.Data, "data", nil, "read data in place only under `URL`, or a folder; may be repeated (default: any bucket, no folder)")
	flags.IntVar(&w.Tasks, "tasks", 0, "run up to `N` tasks at once (default: one per thread, as far as memory goes)")
	flags.StringVar(&w.Cache, "cache", "", "keep downloads from buckets in `FOLDER` (default: kernfit in the user's cache folder)")
	flags.StringVar(&cacheSize, "cache-size", humanize.IBytes(cluster.DefaultCacheSize), "keep the cache to `SIZE`")
	return command
}

func work(ctx context.Context, s cli.Session, address string, w cluster.Worker) error {
	s.Serve()
	log := slog.New(slog.NewTextHandler(s.Log(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	c, err := cluster.Dial(ctx, cluster.Options{Address: address, Version: cli.Build(), Log: log})
	if err != nil {
		return err
	}
	defer c.Close()
	w.Ready = func(tasks int) {
		say(s, "worker ready: version %s, %s at once in %s", cli.Build(), words.Count(tasks, "task"), humanize.IBytes(uint64(job.Memory(ctx))))
	}
	return c.Work(ctx, w)
}
