package modeltest

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kernfit/kernfit/model"
)

// A fuse is a context that is cancelled once it has been consulted a number of times.
type fuse struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func (f *fuse) burn() {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
}

func (f *fuse) Err() error            { f.burn(); return f.Context.Err() }
func (f *fuse) Done() <-chan struct{} { f.burn(); return f.Context.Done() }

func (t *trial) cancellation() error {
	return errors.Join(
		explain("in Train", t.interrupt(func(ctx context.Context) (*model.Prediction, error) {
			m, err := t.estimator.Train(ctx, t.train)
			if err != nil {
				return nil, err
			}
			return predict(m, t.test)
		})),
		explain("in Predict", t.interrupt(func(ctx context.Context) (*model.Prediction, error) {
			return t.model.Predict(ctx, t.test, model.Pairwise)
		})))
}

// interrupt cancels work later and later, until it gets to its end. Work that
// is cancelled must say so, or else give its whole result and not a part.
func (t *trial) interrupt(work func(context.Context) (*model.Prediction, error)) error {
	for checks := int64(0); ; checks += 1 + checks/4 {
		f := &fuse{}
		f.Context, f.cancel = context.WithCancel(context.Background())
		f.left.Store(checks)
		p, err := work(f)
		f.cancel()
		switch {
		case errors.Is(err, context.Canceled) && f.left.Load() < 0:
		case err == nil && checks == 0:
			return errors.New("a cancelled context gave no error")
		default:
			return explain(fmt.Sprintf("when cancelled after %d looks at the context", checks), t.identical(p, err))
		}
	}
}
