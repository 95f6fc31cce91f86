package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
	"github.com/kernfit/kernfit/table"
	"github.com/kernfit/kernfit/task"
)

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

// fileFlags is the heading, in help, of the flags that few files need.
const fileFlags = "Flags for files that could be read in two ways"

func addDialectFlags(command *cobra.Command, d *table.Dialect) {
	flags := command.Flags()
	add := func(value *string, name, usage string, words ...string) {
		flags.StringVar(value, name, "", usage)
		completeWords(command, name, words...)
		groupFlag(command, name, fileFlags)
	}
	add(&d.Header, "header", "the `LINE` that holds the column names, or none", "none", "1", "2")
	add(&d.Separator, "separator", "the `CHAR` between cells, or tab or space", "tab", "space")
	add(&d.Decimal, "decimal", "the decimal `MARK`: point or comma", "point", "comma")
	add(&d.Dates, "dates", "the `ORDER` in dates like 01/02/2024: dmy, mdy or ymd", "dmy", "mdy", "ymd")
	add(&d.Encoding, "encoding", "the `NAME` of the character set, if not UTF-8", "utf-8", "utf-16le", "windows-1252")
	add(&d.Sheet, "sheet", "the `NAME` or number of a workbook's sheet")
	flags.StringSliceVar(&d.Missing, "missing", nil, "further `WORDS` that mean a missing cell")
	completeWords(command, "missing")
	groupFlag(command, "missing", fileFlags)
}

func addVarianceFlag(command *cobra.Command, options *table.Options) {
	command.Flags().StringVar(&options.Variance, "variance", "", "the `COL` with the known noise variance of each row, for gp and blr")
	completeColumns(command, "variance")
}

// read reads a whole file, and returns how long that took.
func (a *app) read(ctx context.Context, path string, options table.Options) (*table.Table, time.Duration, error) {
	if path != standardStream || terminalWidth(a.stdin) == 0 { // or it would overwrite the rows being typed
		job.Stage(ctx, "reading")
	}
	began := time.Now()
	files, many, err := a.place.list(path)
	var t *table.Table
	if many && err == nil {
		err = withShards(ctx, files, options, func(ctx context.Context, shards *shard.Set) (err error) {
			t, err = join(ctx, shards, "name fewer files")
			return err
		})
	} else if err == nil {
		t, err = readInput(ctx, a, path, options, table.Read)
	}
	return t, time.Since(began), err
}

// withShards calls run with the rows of some files, which are stored for as long as it runs.
func withShards(ctx context.Context, files []task.File, options table.Options, run func(context.Context, *shard.Set) error) error {
	return withSite(ctx, func(ctx context.Context) error {
		shards, err := table.ReadShards(ctx, files, options)
		if err != nil {
			return err
		}
		return run(ctx, shards)
	})
}

// join reads shards into memory. If they do not fit, its error ends with the advice.
func join(ctx context.Context, shards *shard.Set, advice string) (*table.Table, error) {
	d, err := shards.Join(ctx, advice)
	return &table.Table{Set: d}, err
}

// readInput applies one of table's functions to a single input.
func readInput[T any](ctx context.Context, a *app, path string, options table.Options, read func(context.Context, string, table.Options) (T, error)) (none T, err error) {
	if options.File, err = a.place.open(ctx, path); err != nil {
		return none, err
	}
	options.Stdin = a.stdin
	return await(ctx, func() (T, error) { return read(ctx, path, options) })
}

// load reads a model file.
func (a *app) load(ctx context.Context, path string) (model.Model, error) {
	return await(ctx, func() (model.Model, error) {
		switch f, err := a.place.open(ctx, path); {
		case err != nil:
			return nil, err
		case f != nil:
			defer func() { _ = f.Close() }() // it was only read
			return model.Load(f)
		case path == standardStream:
			return model.Load(a.stdin)
		}
		return model.LoadFile(path)
	})
}

// loadWarm reads a model file, and makes the model ready to predict.
func (a *app) loadWarm(ctx context.Context, path string) (model.Model, error) {
	m, err := a.load(ctx, path)
	if err != nil {
		return nil, err
	}
	job.Progress(ctx, "loading", 0)
	return m, model.Warm(ctx, m)
}

// forModel returns options that read the columns which m takes.
func forModel(m model.Model, options table.Options) table.Options {
	summary := m.Summary()
	options.Schema, options.Classes = &summary.Input, summary.Classes
	options.NoTarget = options.NoTarget || !m.Estimator().Task().Supervised()
	return options
}

func sourceName(path string) string {
	if path == standardStream {
		return "standard input"
	}
	return path
}
