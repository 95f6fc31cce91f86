package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

// addStoreFlag gives --store to a command that divides its work.
func (a *app) addStoreFlag(command *cobra.Command) {
	command.Flags().StringVar(&a.store, "store", "", "keep finished work in `FOLDER`, so that the same command resumes if it is interrupted")
	_ = command.MarkFlagDirname("store") // the flag is there
	a.addClusterFlags(command)
}

// divided is [app.action] for a command whose arguments may name shards, and whose work may be kept in --store.
func (a *app) divided(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return a.action(func(ctx context.Context, args []string) error {
			if a.cluster.detach || command.Flags().Changed("cluster") {
				return a.send(ctx, command, args)
			}
			if a.store == "" || task.Dividing(ctx) {
				return run(ctx, args)
			}
			return a.resumable(ctx, fingerprint(command, args), func(ctx context.Context) error { return run(ctx, args) })
		})(command, args)
	}
}

// fingerprint tells a command from others, whatever its threads and its form of output.
func fingerprint(command *cobra.Command, args []string) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q", command.Name(), args) // a hash never fails
	command.LocalFlags().VisitAll(func(f *pflag.Flag) { _, _ = fmt.Fprintf(hash, " %q", f.Value) })
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// resumable keeps the work of run in a folder of the given name in --store, until it has succeeded.
func (a *app) resumable(ctx context.Context, name string, run func(context.Context) error) error {
	if strings.Contains(a.store, "://") {
		return data.Invalid("--store: without --cluster it must be a folder")
	}
	folder := filepath.Join(a.store, "kernfit-"+name)
	if _, err := os.Stat(folder); err == nil {
		job.Notice(ctx, "taking up the finished work in %s", folder)
	} else if err := os.MkdirAll(folder, 0o700); err != nil {
		return data.Invalid("cannot use --store %s: %w", a.store, cause(err))
	}
	if err := run(task.Site{Store: task.Folder(folder), Version: Build()}.Attach(ctx)); err != nil {
		_ = os.Remove(folder) // if nothing was finished
		return err
	}
	return os.RemoveAll(folder)
}

// withSite calls run with a context that has a site: its own, or else one in a temporary folder.
func withSite(ctx context.Context, run func(context.Context) error) error {
	if task.Dividing(ctx) {
		return run(ctx)
	}
	folder, err := os.MkdirTemp("", "kernfit-")
	if err != nil {
		return fmt.Errorf("shards need a folder for their rows; give one with --store: %w", err)
	}
	err = run(task.Undivided(task.Site{Store: task.Folder(folder)}.Attach(ctx)))
	return errors.Join(err, os.RemoveAll(folder))
}

// shardsOf returns the files of an input that is to be read as shards: a folder, a
// pattern or, where there is a store, a file that is larger than the memory budget.
func (a *app) shardsOf(ctx context.Context, path string) ([]task.File, error) {
	files, many, err := a.place.list(path)
	if many && err == nil {
		if files = slices.DeleteFunc(files, func(f task.File) bool { return workFolder().MatchString(f.Name) }); len(files) == 0 {
			return nil, data.Invalid("%s holds only the work of --store, and no data", path)
		}
		noticePartitions(ctx, files)
	}
	if err != nil || many || len(files) == 1 && task.Dividing(ctx) && files[0].Size > job.Memory(ctx) {
		return files, err
	}
	return nil, nil
}

// workFolder matches the paths within those of [app.resumable], which may lie among the shards.
var workFolder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bkernfit-[0-9a-f]{16}[/\\]`) })

// noticePartitions speaks up where shards lie in folders such as shop=a, whose column is in none of the files.
func noticePartitions(ctx context.Context, files []task.File) {
	for k := 1; k < len(files); k++ {
		folder := filepath.Base(filepath.Dir(files[k].Name))
		if column, _, named := strings.Cut(folder, "="); named && folder != filepath.Base(filepath.Dir(files[0].Name)) {
			job.Notice(ctx, "the names of folders such as %s are not read; to use %s as an input, write it as a column of the files", folder, column)
			return
		}
	}
}
