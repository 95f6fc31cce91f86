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
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

type predictFlags struct {
	distributionFlags
	read             table.Options
	output           string
	scores, pairwise bool
}

func (a *app) predictCommand() *cobra.Command {
	var f predictFlags
	command := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Write a model's predictions as CSV",
		Long: `Predict writes CSV with a row for each row of DATA, in order. It streams, so DATA may be of any size.
Columns are matched by name, in any order, and those that the model does not take are ignored.`,
		Example: `  kernfit predict risk.kf new.csv --keep id -o risks.csv
  kernfit predict digits.kf scans.csv --scores --pairwise
  gunzip -c rows.csv.gz | kernfit predict risk.kf -`,
		Args:              operands("MODEL", "DATA"),
		ValidArgsFunction: completeFiles(2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.predict(ctx, args[0], args[1], f)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to `FILE`, which is replaced only on success")
	flags.StringSliceVar(&f.read.Keep, "keep", nil, "copy these `COLS` of DATA to the output")
	flags.BoolVar(&f.scores, "scores", false, "add a score per class, for more than two classes")
	flags.BoolVar(&f.pairwise, "pairwise", false, "add a score per pair of classes, positive for the first")
	f.addTo(command)
	completeColumns(command, "keep")
	addVarianceFlag(command, &f.read)
	addDialectFlags(command, &f.read.Dialect)
	return command
}

func (a *app) predict(ctx context.Context, modelPath, dataPath string, f predictFlags) error {
	if err := a.checkPaths(f.output, modelPath, dataPath); err != nil {
		return err
	}
	m, err := a.loadWarm(ctx, modelPath)
	if err != nil {
		return err
	}
	f.read.Stdin, f.read.NoTarget = a.stdin, !f.cdf
	reader, err := await(ctx, func() (*table.Reader, error) { return table.Open(ctx, dataPath, forModel(m, f.read)) })
	if err != nil {
		return err
	}
	s := &predictionStream{predictFlags: f, model: m, reader: reader}
	if toStdout(f.output) {
		a.console.close() // a bar would mix with the rows, here or after a pipe
		if a.json {
			return a.streamJSON(ctx, s)
		}
		return s.writeCSV(ctx, a.stdout)
	}
	if err := writeFile(ctx, f.output, func(w io.Writer) error { return s.writeCSV(ctx, w) }); err != nil {
		return err
	}
	r := account.New()
	s.describe(r)
	return a.print(r)
}

// streamJSON prints one object whose list of predictions is never held whole.
func (a *app) streamJSON(ctx context.Context, s *predictionStream) error {
	err := s.each(ctx, func(batch records.List, first bool) error {
		if first {
			if _, err := io.WriteString(a.stdout, "{\n  \"predictions\": ["); err != nil {
				return err
			}
		}
		return batch.WriteObjects(a.stdout, first)
	})
	if err != nil {
		return err
	}
	r := account.New()
	s.describe(r)
	rest, err := a.marshal(r)
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "\n  ],%s", rest[len("{"):])
	}
	return err
}

// A predictionStream applies a model to a file, one batch at a time.
type predictionStream struct {
	predictFlags
	model   model.Model
	reader  *table.Reader
	rows    int
	elapsed time.Duration // in the model alone
}

func (s *predictionStream) describe(r *account.Account) {
	r.Set("rows", s.rows)
	r.Set("predict_seconds", s.elapsed.Seconds())
}

func (s *predictionStream) writeCSV(ctx context.Context, w io.Writer) error {
	return s.each(ctx, func(batch records.List, first bool) error { return writeCSV(w, batch, first) })
}

// each reads the next batch while it predicts and writes the one before. After
// an error the reader is left open, since a read may still be waiting on it.
func (s *predictionStream) each(ctx context.Context, write func(batch records.List, first bool) error) error {
	read := func() (*table.Table, error) { return s.reader.Next(ctx) }
	for next := start(ctx, read); ; {
		rows, err := next()
		if errors.Is(err, io.EOF) {
			s.reader.Close()
			if s.rows == 0 {
				return data.Invalid("the data has no rows")
			}
			return nil
		}
		if err != nil {
			return err
		}
		next = start(ctx, read)
		batch, err := s.predict(ctx, rows)
		if err != nil {
			return err
		}
		if err := write(batch, s.rows == 0); err != nil {
			return err
		}
		s.rows += batch.Rows
		job.Progress(ctx, "predicted "+words.Count(s.rows, "row"), unmeasured)
	}
}

func (s *predictionStream) predict(ctx context.Context, rows *table.Table) (records.List, error) {
	var extras []model.Extra
	if s.pairwise {
		extras = append(extras, model.Pairwise)
	}
	began := time.Now()
	p, err := s.model.Predict(job.WithProgress(ctx, nil), rows.Set, extras...)
	s.elapsed += time.Since(began)
	if err != nil {
		return records.List{}, err
	}
	if s.pairwise && p.Pairwise == nil {
		job.Notice(ctx, "--pairwise adds nothing: only a one-vs-one model of more than two classes has such scores")
	}
	if s.scores && p.ClassScores == nil {
		job.Notice(ctx, "--scores adds nothing: only a model of more than two classes has a score per class")
	}
	batch := records.OfPrediction(p, s.scores)
	if err := s.addColumns(job.Quiet(ctx), &batch, s.model, rows.Set); err != nil {
		return records.List{}, err
	}
	batch.Prepend(records.OfText(rows.Kept))
	return batch, nil
}
