package cli

import (
	"context"
	"io"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// checkModelOutput is checkOutput for a command that saves a model.
func (a *app) checkModelOutput(output string, inputs ...string) error {
	if output == standardStream {
		return data.Invalid("a model cannot go to standard output; give -o the name of a file")
	}
	return a.checkOutput(modelOutput, output, inputs...)
}

func (a *app) save(ctx context.Context, r *account.Account, m model.Model, path string) error {
	if path == "" {
		r.Line("Saved", "no; add -o FILE to keep the model")
		return nil
	}
	job.Stage(ctx, "saving")
	r.Fact("output", "Saved", path)
	return a.place.write(ctx, path, func(w io.Writer) error { return model.Save(w, m) })
}

// saveAndPrint ends a command that makes a model without fitting one.
func (a *app) saveAndPrint(ctx context.Context, r *account.Account, m model.Model, path string) error {
	if err := a.save(ctx, r, m, path); err != nil {
		return err
	}
	return a.recount(r)
}
