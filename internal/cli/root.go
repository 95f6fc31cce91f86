package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// maxThreads is far above any machine's cores, and below the count at which the runtime gives up.
const maxThreads = 4096

// An app is one run of the program: its streams and the flags that all commands share.
type app struct {
	args    []string
	stdin   io.Reader
	stdout  io.Writer
	console *console
	place   place

	json, quiet    bool
	force          bool
	threads        int
	memory, device string
	store          string
	cluster        clusterFlags
	seed           uint64

	started bool // the command line has been accepted, so an error is not one of usage
	status  int  // of a command that reports its own errors
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kernfit",
		Short: "Fit, apply and evaluate kernel models",
		Long: `Kernfit fits kernel models, such as support vector machines, to tables and LIBSVM files.
Given only a table, it prepares the columns, tunes a model, and says how well it should do on new rows.`,
		Example: `  kernfit fit patients.csv -o risk.kf
  kernfit eval risk.kf held-out.csv
  kernfit predict risk.kf new.csv --keep id -o risks.csv`,
		Version:       kernfit.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.console.out)
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress, notices or account of a fit")
	flags.IntVar(&a.threads, "threads", 0, "use `N` threads (default: one per core)")
	flags.StringVar(&a.memory, "memory", "", "keep to a memory budget of `SIZE`, such as 500MB (default "+humanize.IBytes(job.DefaultMemory)+", or less on a small machine)")
	flags.Uint64Var(&a.seed, "seed", 0, "use `N` for each seed that the spec leaves out")
	flags.StringVar(&a.device, "device", "auto", "compute on `DEVICE`: cpu or auto")
	completeWords(root, "device", "cpu", "auto")
	completeWords(root, "memory", "500MB", "1GB", "4GB", "16GB")
	completeWords(root, "threads")
	completeWords(root, "seed")

	cobra.EnableCommandSorting = false
	root.AddCommand(a.fitCommand(), a.predictCommand(), a.evalCommand(), a.cvCommand(), a.inspectCommand(), a.reportCommand(), a.sampleCommand(), a.streamCommand(), a.serveCommand(), a.checkKernelCommand(), a.specCommand())
	root.AddCommand(a.reduceCommand(), a.importCommand(), a.exportCommand())
	root.AddCommand(a.dropinCommands()...)
	if remote != nil {
		root.Use = "kernfit-cluster"
		root.AddCommand(remote.Commands(Session{a})...)
	}
	root.AddCommand(a.versionCommand())
	addCompletionCommand(root)
	for _, command := range root.Commands() {
		command.Flags().SortFlags = false
		a.addForceFlag(command)
	}
	flags.SortFlags = false
	root.SetUsageFunc(writeUsage)
	return root
}

// action makes a cobra handler of run, which gets a context with the shared flags applied.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		ctx, err := a.configure(command.Context())
		if err != nil {
			return err
		}
		return run(ctx, args)
	}
}

// useGPU is replaced under the build tag cuda.
var useGPU = func(context.Context) (context.Context, error) {
	return nil, data.Invalid("this build of kernfit has no GPU back end; use cpu or auto")
}

func (a *app) configure(ctx context.Context) (context.Context, error) {
	switch strings.ToLower(a.device) {
	case "cpu", "auto":
	case "cuda":
		var err error
		if ctx, err = useGPU(ctx); err != nil {
			return nil, fmt.Errorf("--device cuda: %w", err)
		}
	default:
		return nil, data.Invalid("--device %s: use cpu or auto", a.device)
	}
	if a.threads < 0 || a.threads > maxThreads {
		return nil, data.Invalid("--threads %d: use 1 to %d, or 0 for one per core", a.threads, maxThreads)
	}
	if a.isReplay() {
		return a.replayed(ctx)
	}
	runtime.GOMAXPROCS(a.threads)
	if a.memory != "" {
		bytes, err := ParseSize("--memory", a.memory)
		if err != nil {
			return nil, err
		}
		ctx = job.WithMemory(job.WithCapacity(ctx, max(job.Capacity(ctx), bytes)), bytes)
		debug.SetMemoryLimit(bytes)
	}
	return a.console.attach(ctx, a.quiet), nil
}

// ParseSize returns the bytes that a flag's value stands for.
func ParseSize(flag, value string) (int64, error) {
	bytes, err := humanize.ParseBytes(value)
	if err != nil || bytes < humanize.MByte || bytes > math.MaxInt64 {
		return 0, data.Invalid("%s %s: give a size of 1MB or more with its unit, such as 500MB or 4GiB", flag, value)
	}
	return int64(bytes), nil
}

// operands accepts the named arguments. A last one in square brackets may be left out.
func operands(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		needed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name[0] == '[' })
		switch {
		case len(args) < len(needed):
			return fmt.Errorf("%s needs %s", command.Name(), strings.Join(needed[len(args):], " and "))
		case len(args) > len(names):
			hint := ""
			if command.Flags().Lookup("store") != nil && filepath.Ext(args[len(names)]) == filepath.Ext(args[len(names)-1]) {
				hint = "\nFor several shards, name their folder, or put the pattern in quotes."
			}
			return fmt.Errorf("unexpected argument %q; the usage is: %s%s", args[len(names)], command.UseLine(), hint)
		}
		return nil
	}
}
