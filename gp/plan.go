package gp

import (
	"context"
	"fmt"
	"math"
	"sort"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/job"
)

// These count floating-point operations. Two cores with AVX-512 do about 2e11 a second.
const (
	// fitWork is the most that the last fit takes on unasked.
	fitWork = 4e12
	// stepWork is the most for one step of the search for parameters, which takes a few dozen.
	stepWork = 6.5e10
)

// A cost describes a likelihood's algorithms, for n rows and m inducing rows.
type cost struct {
	// exactFit and exactStep are multiples of n³ operations, for a fit and for a value with its gradient.
	exactFit, exactStep float64
	// sparseFit and sparseStep are the same, as multiples of n·m².
	sparseFit, sparseStep float64
	// exactMatrices and sparseMatrices count the symmetric matrices that are held at once.
	exactMatrices, sparseMatrices int64
}

// dataBytes allows for the rows, two encodings of them, and some vectors.
func (t *training) dataBytes() int64 { return 3*8*int64(t.rows.X.Stored()) + 128*int64(t.rows.Len()) }

func (t *training) exactBytes(n int) int64 {
	return t.dataBytes() + t.exactMatrices*linalg.SymmetricBytes(n) + linalg.DenseBytes(min(n, leastBlock), n)
}

func (t *training) sparseBytes(m int) int64 {
	n := t.rows.Len()
	return t.dataBytes() + t.sparseMatrices*linalg.SymmetricBytes(m) +
		linalg.DenseBytes(candidateCount(n, m), m) + 3*linalg.DenseBytes(min(n, blockRows(m)), m)
}

// plan returns the most inducing rows that the fit may use, or 0 for an exact fit.
// It refuses what would not fit in memory.
func (t *training) plan(ctx context.Context) (int, error) {
	n, memory := t.rows.Len(), job.Memory(ctx)
	switch {
	case t.inducing > 0:
		m := min(t.inducing, n)
		return m, afford(ctx, t.sparseBytes(m), fmt.Sprintf("a sparse process with %d inducing rows", m), "lower inducing")
	case t.order != nil:
		m := min(n, shardInducing)
		return m, afford(ctx, t.sparseBytes(m), "a sparse process on shards", "write a smaller inducing")
	case t.mustBeExact:
		return 0, afford(ctx, t.exactBytes(n), fmt.Sprintf("an exact process on %d rows", n), "leave exact out")
	case t.exactBytes(n) <= memory && t.exactFit*math.Pow(float64(n), 3) <= fitWork:
		return 0, nil
	}
	least := min(n, linalg.Lanes)
	m := largest(n, func(m int) bool {
		return t.sparseBytes(m) <= memory && t.sparseFit*float64(n)*float64(m)*float64(m) <= fitWork
	})
	return max(least, m&^(linalg.Lanes-1)), afford(ctx, t.sparseBytes(least), fmt.Sprintf("a process on %d rows, even a sparse one,", n), "use fewer rows")
}

// announce says why the process is sparse, though that was not asked for.
func (t *training) announce(ctx context.Context) {
	n, reason := t.allRows(), "take too long"
	if bytes := t.exactBytes(min(n, 1<<28)); bytes > job.Memory(ctx) {
		reason = "need " + job.Size(bytes) + " of memory"
	}
	job.Notice(ctx, "an exact process on %d rows would %s, so this one is sparse, with inducing=%d; more are more accurate, and exact=true takes all rows",
		n, reason, t.inducing)
}

// learningRows returns the most rows whose exact evidence a search can afford.
func (t *training) learningRows(ctx context.Context) int {
	const fewRows = 64
	most := t.rows.Len()
	if t.guessed != nil {
		most = min(most, seriesRows)
	}
	return largest(most, func(n int) bool {
		return n <= fewRows || t.exactStep*math.Pow(float64(n), 3) <= stepWork && 2*t.exactBytes(n)-t.dataBytes() <= job.Memory(ctx)
	})
}

// largest returns the last number up to most that fits, or 0. All before it fit too.
func largest(most int, fits func(n int) bool) int {
	return sort.Search(most, func(n int) bool { return !fits(n + 1) })
}

// afford refuses work that needs more than the memory budget.
func afford(ctx context.Context, bytes int64, work, remedy string) error {
	if bytes <= job.Memory(ctx) {
		return nil
	}
	return data.Invalid("%s needs %s of memory, and the budget is %s; allow that much with --memory, or %s", work, job.Size(bytes), job.Size(job.Memory(ctx)), remedy)
}
