package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/stream"
	"github.com/kernfit/kernfit/table"
)

// An arrival is a result of [table.Live.Next].
type arrival struct {
	rows *table.Table
	err  error
}

// arrivals reads in the background, until an error that is not just a row's.
func arrivals(ctx context.Context, path string, options table.Options) <-chan arrival {
	out := make(chan arrival)
	send := func(a arrival) bool {
		select {
		case out <- a:
			return true
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		_, err := guarded(func() (none struct{}, _ error) {
			live, err := table.OpenLive(ctx, path, options)
			if err != nil {
				return none, err
			}
			defer live.Close()
			for {
				rows, err := live.Next(ctx)
				if _, bad := errors.AsType[table.RowError](err); err != nil && !bad || !send(arrival{rows, err}) {
					return none, err
				}
			}
		})
		send(arrival{err: err})
	}()
	return out
}

// A relay takes rows to a stream, and its answers to standard output.
type relay struct {
	*app
	stream   *stream.Stream
	task     model.Task
	path     string // of the state
	terminal bool   // standard output is one
	// rows and bad count this run's; unsaved says that the stream has changed since its state was saved.
	rows, bad  int
	firstError error
	unsaved    bool
}

// run returns at the end of the input, or when ctx ends.
func (r *relay) run(ctx context.Context, input <-chan arrival, saveEvery time.Duration) error {
	// Rows that were learned get their answers out even after an interrupt, unless nobody is reading them.
	writing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace/3, giveUp) })()
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		var err error
		select {
		case <-ctx.Done():
		case <-ticker.C:
			err = r.save()
		case next := <-input:
			if errors.Is(next.err, io.EOF) {
				return r.write(writing, nil, nil)
			}
			err = r.answer(ctx, writing, next)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *relay) answer(ctx, writing context.Context, next arrival) error {
	if row, bad := errors.AsType[table.RowError](next.err); bad {
		return r.write(writing, []online.Answer{{Err: row}}, row.Kept)
	} else if next.err != nil {
		return next.err
	}
	answers, err := r.stream.Learn(ctx, next.rows.Set)
	if len(answers) == 0 {
		return err
	}
	r.unsaved = true
	return errors.Join(err, r.write(writing, answers, next.rows.Kept))
}

func (r *relay) write(ctx context.Context, answers []online.Answer, kept []data.TextColumn) error {
	out, first := answerRecords(r.task, answers), r.rows == 0
	out.Prepend(records.OfText(kept))
	for _, a := range answers {
		if r.rows++; a.Err != nil {
			r.bad, r.firstError = r.bad+1, cmp.Or(r.firstError, a.Err)
		}
	}
	_, err := await(ctx, func() (none struct{}, _ error) {
		if r.json {
			return none, out.WriteLines(r.stdout)
		}
		return none, out.WriteCSV(r.stdout, first, r.terminal)
	})
	return err
}

// answerRecords has the columns that predict writes for the task, and one for errors.
func answerRecords(task model.Task, answers []online.Answer) records.List {
	r := records.List{Rows: len(answers)}
	ifReady := func(i int, x float64) float64 {
		if answers[i].Ready {
			return x
		}
		return math.NaN()
	}
	switch task {
	case model.Regression:
		r.AddNumbers("prediction", func(i int) float64 { return ifReady(i, answers[i].Value) })
	case model.Classification:
		r.AddText("prediction", func(i int) string { return answers[i].Label })
	default:
	}
	if task != model.Regression {
		r.AddNumbers("score", func(i int) float64 { return ifReady(i, answers[i].Score) })
	}
	if task == model.Novelty {
		r.AddNumbers("novel", func(i int) float64 {
			if answers[i].Err != nil {
				return math.NaN()
			} else if answers[i].Novel {
				return 1
			}
			return 0
		})
	}
	r.AddText("error", func(i int) string {
		if answers[i].Err == nil {
			return ""
		}
		return answers[i].Err.Error()
	})
	return r
}

func (r *relay) save() error {
	if r.path == "" || !r.unsaved {
		return nil
	}
	r.unsaved = false
	return model.SaveFile(r.path, r.stream.State())
}
