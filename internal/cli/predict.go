package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/table"
)

type predictFlags struct {
	predictor
	read   table.Options
	output string
}

func (a *app) predictCommand() *cobra.Command {
	var f predictFlags
	command := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Write a model's predictions as CSV",
		Long: `Predict writes CSV with a row for each row of DATA, in order. It streams, so DATA may be of any size.
It may be a folder or a quoted pattern of shards, which are taken in the order of their names.
Columns are matched by name, in any order, and those that the model does not take are ignored.`,
		Example: `  kernfit predict risk.kf new.csv --keep id -o risks.csv
  kernfit predict digits.kf scans.csv --scores --pairwise
  gunzip -c rows.csv.gz | kernfit predict risk.kf -`,
		Args:              operands("MODEL", "DATA"),
		ValidArgsFunction: completeFiles(2),
		RunE: a.divided(func(ctx context.Context, args []string) error {
			return a.predict(ctx, args[0], args[1], f)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to `FILE`, which is replaced only on success")
	flags.StringSliceVar(&f.read.Keep, "keep", nil, "copy these `COLS` of DATA to the output")
	flags.StringSliceVar(&f.read.Ignore, "ignore", nil, "`COLS` that do not count, where the model takes columns by position")
	flags.BoolVar(&f.Scores, "scores", false, "add a score per class, for more than two classes")
	flags.BoolVar(&f.Pairwise, "pairwise", false, "add a score per pair of classes, positive for the first")
	flags.BoolVar(&f.MeansOnly, "means-only", false, "skip gp's error bars, which take nearly all of its time")
	f.addTo(command)
	a.addStoreFlag(command)
	completeColumns(command, "keep", "ignore")
	addVarianceFlag(command, &f.read)
	addDialectFlags(command, &f.read.Dialect)
	return command
}

func (a *app) predict(ctx context.Context, modelPath, dataPath string, f predictFlags) error {
	if err := a.checkOutput(rowsOutput, f.output, modelPath, dataPath); err != nil {
		return err
	}
	m, err := a.load(ctx, modelPath)
	if err != nil {
		return err
	}
	f.Model, f.read.NoTarget = m, !f.CDF
	var total tally
	if !toStdout(f.output) {
		err = a.place.write(ctx, f.output, func(w io.Writer) error { return a.writePredictions(ctx, w, dataPath, f, layout{}, &total) })
		if err != nil {
			return err
		}
		return a.print(total.account())
	}
	a.console.close() // a bar would mix with the rows, here or after a pipe
	err = a.writePredictions(ctx, a.stdout, dataPath, f, layout{a.json, terminalWidth(a.stdout) > 0}, &total)
	if err != nil || !a.json {
		return err
	}
	rest, err := a.marshal(total.account())
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "\n  ],%s", rest[len("{"):])
	}
	return err
}

func (a *app) writePredictions(ctx context.Context, w io.Writer, path string, f predictFlags, l layout, total *tally) error {
	options := forModel(f.Model, f.read)
	files, err := a.shardsOf(ctx, path)
	switch {
	case err != nil:
	case files == nil:
		err = a.streamPredictions(ctx, w, path, options, f.predictor, l, total)
	default:
		err = withSite(ctx, func(ctx context.Context) error { return scoring{f.predictor, files, options, l}.write(ctx, w, total) })
	}
	if err == nil && total.rows == 0 {
		return data.Invalid("%s has no rows of data", sourceName(path))
	}
	return err
}

// streamPredictions reads the next batch while it predicts and writes the one before.
// After an error the reader is left open, since a read may still be waiting on it.
func (a *app) streamPredictions(ctx context.Context, w io.Writer, path string, options table.Options, p predictor, l layout, total *tally) error {
	job.Progress(ctx, "loading", 0)
	if err := p.warm(ctx); err != nil {
		return err
	}
	reader, err := readInput(ctx, a, path, options, table.Open)
	if err != nil {
		return err
	}
	read := func() (*table.Table, error) { return reader.Next(ctx) }
	for next := start(ctx, read); ; {
		rows, err := next()
		if errors.Is(err, io.EOF) {
			reader.Close()
			return nil
		}
		if err != nil {
			return err
		}
		next = start(ctx, read)
		batch, elapsed, err := p.predict(ctx, rows)
		if err == nil && total.rows == 0 {
			_, err = io.WriteString(w, l.head(batch))
		}
		if err == nil {
			err = l.rows(w, batch, total.rows == 0)
		}
		if err != nil {
			return err
		}
		total.add(batch.Rows, elapsed)
		job.Stage(ctx, "predicted "+words.Count(total.rows, "row"))
	}
}

// A tally counts predicted rows, and the time that they took in the model alone.
type tally struct {
	rows    int
	elapsed time.Duration
}

func (t *tally) add(rows int, elapsed time.Duration) {
	t.rows, t.elapsed = t.rows+rows, t.elapsed+elapsed
}

func (t *tally) account() *account.Account {
	r := account.New()
	r.Set("rows", t.rows)
	r.Set("predict_seconds", t.elapsed.Seconds())
	return r
}
