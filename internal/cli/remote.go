package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/task"
)

// A Remote runs commands on a cluster. It is an interface so that plain kernfit need not link one.
type Remote interface {
	// Commands returns those that it adds to the program.
	Commands(s Session) []*cobra.Command
	// Send has [Replay] called for the order, and delivers what that writes.
	Send(ctx context.Context, s Session, o Order) error
}

// remote is nil in plain kernfit.
var remote Remote

// MainWith is [Main] for kernfit-cluster.
func MainWith(r Remote) {
	remote = r
	Main()
}

// An Order is a command line that has been checked, and is to run on a cluster.
type Order struct {
	Address, Store string
	Detach, Force  bool
	// Args has the command, its flags, "--" and its operands, without what only concerns this process.
	Args []string
	// Inputs are the paths and URLs that it reads. Output is the file that it writes, if any.
	Inputs []string
	Output string
}

// clusterFlags are those of an [Order], but for --store.
type clusterFlags struct {
	address string
	detach  bool
}

func (a *app) addClusterFlags(command *cobra.Command) {
	const heading = "Flags for a cluster"
	flags := command.Flags()
	flags.StringVar(&a.cluster.address, "cluster", "", "run on the workers of the Temporal server at `ADDRESS`; --store is then a shared folder, s3://… or gs://…")
	flags.BoolVar(&a.cluster.detach, "detach", false, "print the job's ID and return; jobs follow ID gives its result")
	for _, name := range []string{"cluster", "detach"} {
		groupFlag(command, name, heading)
		flags.Lookup(name).Hidden = remote == nil
	}
	completeWords(command, "cluster")
}

// send refuses what can be refused here, before anything is uploaded.
func (a *app) send(ctx context.Context, command *cobra.Command, operands []string) error {
	flags := command.Flags()
	switch {
	case remote == nil:
		return data.Invalid("--cluster and --detach need kernfit-cluster, which is this program with the cluster linked in; run the same command with it")
	case !flags.Changed("cluster"):
		return data.Invalid("--detach needs --cluster")
	case a.store == "":
		return data.Invalid("--cluster needs --store: a folder that all workers mount, or an s3:// or gs:// URL")
	}
	o := Order{Address: a.cluster.address, Store: a.store, Detach: a.cluster.detach, Force: a.force, Args: []string{command.Name()}, Inputs: slices.Clone(operands)}
	given := map[string]string{}
	_ = flags.ParseAll(a.args, func(flag *pflag.Flag, value string) error { // they have been parsed once
		if given[flag.Name] = value; !slices.Contains([]string{"cluster", "store", "detach", "force", "threads"}, flag.Name) {
			o.Args = append(o.Args, "--"+flag.Name+"="+value)
		}
		return nil
	})
	o.Args = slices.Concat(o.Args, []string{"--"}, operands)
	if given["test"] != "" {
		o.Inputs = append(o.Inputs, given["test"])
	}
	if !toStdout(given["output"]) {
		o.Output = given["output"]
	}
	if given["model"] != "" {
		if _, err := spec.Parse(given["model"]); err != nil {
			return err
		}
	}
	if err := a.checkOrder(command.Name(), given["output"], o.Inputs...); err != nil {
		return err
	}
	return remote.Send(ctx, Session{a}, o)
}

// checkOrder makes the checks of paths that the named command would, on those that lie on this machine.
func (a *app) checkOrder(command, output string, inputs ...string) error {
	var paths []string
	for _, input := range inputs {
		if !task.IsURL(input) {
			paths = append(paths, input)
		} else if path := strings.TrimPrefix(input, "file://"); filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	if command == "fit" {
		return a.checkModelOutput(output, paths...)
	}
	return a.checkOutput(rowsOutput, output, paths...)
}
