package cli

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

// A predictor is a model with the flags that choose its columns.
type predictor struct {
	Model model.Model
	distributionFlags
	Scores, Pairwise, MeansOnly bool
}

func (p predictor) warm(ctx context.Context) error {
	if p.MeansOnly {
		return nil
	}
	return model.Warm(ctx, p.Model)
}

// predict also returns the time spent in the model.
func (p predictor) predict(ctx context.Context, rows *table.Table) (records.List, time.Duration, error) {
	var extras []model.Extra
	if p.Pairwise {
		extras = append(extras, model.Pairwise)
	}
	if p.MeansOnly {
		extras = append(extras, model.MeansOnly)
	}
	began := time.Now()
	predicted, err := p.Model.Predict(job.WithProgress(ctx, nil), rows.Set, extras...)
	elapsed := time.Since(began)
	if err != nil {
		return records.List{}, 0, err
	}
	if p.Pairwise && predicted.Pairwise == nil {
		job.Notice(ctx, "--pairwise adds nothing: only a one-vs-one model of more than two classes has such scores")
	}
	if p.Scores && predicted.ClassScores == nil {
		job.Notice(ctx, "--scores adds nothing: only a model of more than two classes has a score per class")
	}
	batch := records.OfPrediction(predicted, p.Model.Summary().Input.TargetKind, p.Scores)
	if err := p.addColumns(job.Quiet(ctx), &batch, p.Model, rows.Set); err != nil {
		return records.List{}, 0, err
	}
	batch.Prepend(records.OfText(rows.Kept))
	return batch, elapsed, nil
}

// A layout is how predictions are written: as CSV, or as a list in JSON that is never held whole.
type layout struct{ JSON, Terminal bool }

// head returns what comes before the first row.
func (l layout) head(batch records.List) string {
	if l.JSON {
		return "{\n  \"predictions\": ["
	}
	var header strings.Builder
	batch.Rows = 0
	_ = batch.WriteCSV(&header, true, l.Terminal) // a Builder never fails
	return header.String()
}

// joint returns what comes between two runs of rows.
func (l layout) joint() string {
	if l.JSON {
		return ","
	}
	return ""
}

// rows writes a batch, which may be the first of a run.
func (l layout) rows(w io.Writer, batch records.List, first bool) error {
	if l.JSON {
		return batch.WriteObjects(w, first)
	}
	return batch.WriteCSV(w, false, l.Terminal)
}
