package online

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/multiclass"
)

// A fitting is a machine with all its rows at hand. They are checked once, and need no answers.
type fitting struct {
	*machine
	rows  *data.Set
	class []int // the output of each row's class
	// evicts says that a full budget drops the oldest term, as in a stream.
	evicts bool
}

// startFit returns a new machine with its rows, which unlike a stream's first rows must have two classes.
func startFit(e Estimator, start func(*data.Set) (*machine, error), d *data.Set, ordered bool) (f fitting, err error) {
	if f.rows, err = usableRows(e, d); err != nil {
		return f, err
	}
	if f.machine, err = start(f.rows); err != nil {
		return f, err
	}
	if t, ok := f.basis.(*terms); ok {
		if f.evicts = ordered || !t.merge; !f.evicts {
			t.slots = map[int]int{}
		}
	}
	for i := range f.rows.Len() {
		if err := CheckRow(f.rows, i, false); err != nil {
			return f, err
		}
	}
	if f.class = make([]int, f.rows.Len()); f.loss != Hinge {
		return f, nil
	}
	names, class, err := multiclass.Classes(f.rows)
	for i, c := range class {
		f.class[i] = f.output[names[c]]
	}
	return f, err
}

// forgets reports whether old terms are being dropped.
func (f fitting) forgets() bool { return f.evicts && f.Truncation > 0 }

// pass learns from the given rows.
func (f fitting) pass(ctx context.Context, rows []int) (err error) {
	for batch := range slices.Chunk(rows, rowsPerLook) {
		f.rows.X.Prefetch(batch)
		for _, i := range batch {
			if err = f.evaluate(f.rows, i); err == nil {
				err = f.learn(f.rows, i, f.class[i])
			}
			if err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// allowForOwnTerms lowers a novelty threshold to where a share ν of the rows fall without
// their own terms. On a later pass those have held them inside, and a new row has none.
func (f fitting) allowForOwnTerms(ctx context.Context) error {
	t, ok := f.basis.(*terms)
	if !ok || t.slots == nil {
		return nil
	}
	scores := make([]float64, f.rows.Len())
	for i := range scores {
		if err := cmp.Or(ctx.Err(), f.evaluate(f.rows, i)); err != nil {
			return err
		}
		scores[i] = f.outputs[0]
		if slot, isTerm := t.slots[i]; isTerm {
			scores[i] -= f.Scale * f.Coefficients[0][slot] * f.self
		}
	}
	weights := slices.Clone(f.rows.Weights)
	stat.SortWeighted(scores, weights)
	const least = 0.01 // of the threshold, which keeps a row that is like no other novel
	f.Level = min(f.Level, max(least*f.Level, stat.Quantile(f.nu, stat.Empirical, scores, weights)))
	return nil
}

// orders yields the positions of the rows count times, shuffled anew each time unless they are ordered.
// A file that is sorted by its target would otherwise be learned as its last rows.
func (f fitting) orders(ctx context.Context, count int, ordered bool, seed uint64) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		random, step := rand.New(rand.NewPCG(seed, 0)), job.Steps(ctx, "learning", count)
		for pass := range count {
			order := data.Positions[int](0, f.rows.Len())
			if !ordered {
				random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
			}
			if !yield(pass, order) {
				return
			}
			step()
		}
	}
}

// passesFor returns how many passes over so many rows make about the given number of steps.
func passesFor(rows, steps, most int) int { return min(max(1, steps/rows), most) }

func checkPasses(name string, passes int) error {
	const most = 1_000_000
	if passes < 0 || passes > most {
		return data.Invalid("%s: passes is %d; it must be from 1 to %d", name, passes, most)
	}
	return nil
}
