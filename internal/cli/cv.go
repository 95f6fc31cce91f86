package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/tune"
)

type cvFlags struct {
	trainingFlags
	output   string
	suspects int
}

func (a *app) cvCommand() *cobra.Command {
	var f cvFlags
	command := &cobra.Command{
		Use:   "cv DATA",
		Short: "Estimate by cross-validation how well a model does on new rows",
		Long: `Cv predicts each row of DATA by a model that was fitted without it, and scores the predictions.
Preparation and any search happen inside each fold, so the figures are not flattered by them.`,
		Example: `  kernfit cv patients.csv
  kernfit cv visits.csv -m 'svc(c=10)' --group patient --folds 10
  kernfit cv sales.csv --target units --time day
  kernfit cv mail.csv --keep id --suspects 20 -o held-out.csv`,
		Args:              operands("DATA"),
		ValidArgsFunction: completeFiles(1),
		RunE:              a.divided(func(ctx context.Context, args []string) error { return a.crossValidate(ctx, args[0], f) }),
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write each row's held-out prediction to `FILE`, as CSV")
	flags.IntVar(&f.suspects, "suspects", 0, "list the `N` rows most likely to have a wrong target")
	flags.StringSliceVar(&f.read.Keep, "keep", nil, "copy these `COLS` to the output and the suspects; they are not inputs")
	completeWords(command, "suspects")
	completeColumns(command, "keep")
	f.addTo(command)
	a.addStoreFlag(command)
	return command
}

func (a *app) crossValidate(ctx context.Context, path string, f cvFlags) error {
	if f.suspects < 0 {
		return data.Invalid("--suspects %d: give the number of rows to list", f.suspects)
	}
	if err := a.checkOutput(rowsOutput, f.output, path); err != nil {
		return err
	}
	// Here --folds counts the outer folds; a search inside keeps its own.
	plan := folds.Plan{Count: f.folds, Seed: a.seed}
	f.folds = 0
	return a.withTraining(ctx, path, f.trainingFlags, false, func(ctx context.Context, t training) error { return a.crossValidateRows(ctx, t, plan, f) })
}

func (a *app) crossValidateRows(ctx context.Context, t training, plan folds.Plan, f cvFlags) error {
	if f.read.Keep != nil && t.rows.Kept == nil {
		return data.Invalid("--keep: cv copies columns only from a single file; the column row of -o counts through the shards in order")
	}
	if f.suspects > 0 && !t.estimator.Task().Supervised() {
		return data.Invalid("--suspects lists rows with a wrong target, and this model has no target; -o writes each row's held-out score")
	}
	job.Stage(ctx, "cross-validating")
	held, err := tune.CrossValidate(ctx, t.estimator, t.rows.Set, plan)
	if err != nil {
		return err
	}
	elapsed := time.Since(t.parsed)
	rows := heldOutRecords(held, t.rows.Kept)
	if f.output == standardStream {
		return a.printRows(ctx, rows)
	}

	r := account.New()
	t.describe(r)
	account.Description{Estimator: t.estimator, Summary: model.Summary{Input: t.rows.Schema(), Classes: held.Prediction.Classes}}.AddTask(r)
	if f.spec == "" {
		r.Line("Spec", "chosen anew in each fold, as fit would")
	} else {
		r.Fact("spec", "Spec", spec.Format(t.estimator))
	}
	if err := f.describeFolds(r, held, t.metric); err != nil {
		return err
	}
	r.Set("predict_seconds", elapsed.Seconds())
	r.Line("Time", "%s to read, %s to cross-validate", words.Duration(t.reading), words.Duration(elapsed))
	scores, err := metrics.Evaluate(held.Prediction, held.Truth)
	if err != nil {
		return err
	}
	account.AddScores(ctx, r, "On "+words.Count(scores.Rows, "held-out row"), scores)
	if f.suspects > 0 {
		describeSuspects(r, held.Suspects(), rows, f.suspects)
	}
	if f.output != "" {
		r.Fact("output", "Saved", f.output)
		if err := a.saveRows(ctx, rows, f.output); err != nil {
			return err
		}
	}
	return a.print(r)
}

func (f cvFlags) describeFolds(r *account.Account, held *tune.HeldOut, m metrics.Metric) error {
	score, err := held.Score(m)
	if err != nil {
		return err
	}
	scores := held.FoldScores(m)
	r.Set("metric", m.Name)
	r.Set("score", score)
	r.Set("folds", len(held.Splits))
	r.Set("fold_scores", scores)
	kind := ""
	switch {
	case f.read.Group != "":
		kind = ", each " + f.read.Group + " in one"
	case f.read.Time != "":
		kind = ", each predicted from an earlier " + f.read.Time
	}
	var texts []string
	for _, s := range slices.DeleteFunc(slices.Clone(scores), func(s *float64) bool { return s == nil }) {
		texts = append(texts, account.Figure(m, s))
	}
	r.Line("Folds", "%s", strings.TrimSpace(fmt.Sprintf("%d%s; %s %s", len(held.Splits), kind, m.Title, words.Listing(texts))))
	return nil
}

// heldOutRecords has the columns of predict, after those that say which row each is.
func heldOutRecords(held *tune.HeldOut, kept []data.TextColumn) records.List {
	truth := held.Truth
	r := records.List{Rows: truth.Len()}
	if truth.Lines != nil {
		r.AddNumbers("line", func(i int) float64 { return float64(truth.Lines[i]) })
	} else {
		r.AddNumbers("row", func(i int) float64 { return float64(truth.ID(i) + 1) })
	}
	r.AddNumbers("fold", func(i int) float64 { return float64(held.Fold[i] + 1) })
	if held.Prediction.Class != nil {
		r.AddText("truth", truth.Target.Label)
	} else if names := held.Prediction.Targets; names != nil {
		for k, target := range truth.Target.All() {
			r.AddValues(target.Values, "truth_", names[k])
		}
	} else if held.Prediction.Value != nil {
		r.AddOfKind(truth.Target.Kind, "truth", func(i int) float64 { return truth.Target.Values[i] })
	}
	r.Columns = append(r.Columns, records.OfPrediction(held.Prediction, truth.Schema().TargetKind, false).Columns...)
	r.Prepend(records.OfText(kept).Subset(held.Rows))
	return r
}

func describeSuspects(r *account.Account, suspects []tune.Suspect, rows records.List, limit int) {
	suspects = suspects[:min(limit, len(suspects))]
	positions := make([]int, len(suspects))
	for k, s := range suspects {
		positions[k] = s.Index
	}
	list := rows.Subset(positions)
	if k := slices.IndexFunc(list.Columns, func(c records.Column) bool { return c.Name == "prediction" }); k >= 0 {
		list.Columns = list.Columns[:1+k]
	}
	list.AddNumbers("doubt", func(k int) float64 { return suspects[k].Doubt })
	r.Set("suspects", list)
	if len(suspects) == 0 {
		r.Paragraph("No row is suspect.")
		return
	}
	fillBlock(r.Block("Most likely to have a wrong target", ""), list, limit)
}
