package gp

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// A search learns the parameters of a prior. The marginal likelihood has many
// peaks and costs n³, so many starts climb on a small subsample, and the best of
// the distinct peaks that they reach go on to ever larger ones.
type search struct {
	*training
	space
	// points holds the peaks so far, with the best first.
	points []point
}

const (
	// growth is the ratio of the sizes of two subsamples in a row.
	growth = 3
	// fewestRows, and rowsPerAxis for each parameter, is the least size of the first.
	fewestRows, rowsPerAxis = 200, 12
)

func newSearch(t *training) (*search, error) {
	s, err := newSpace(t.parameters, t.bounds, t.priors)
	for i := range s.axes {
		if a := &s.axes[i]; a.spread == 0 && slices.Contains(t.guessed, a.position) {
			a.centre, a.spread = a.level(a.Value), guessSpread
		}
	}
	return &search{training: t, space: s}, err
}

// learn maximises the exact evidence, on as many rows as it can afford.
func (s *search) learn(ctx context.Context) error {
	if len(s.axes) == 0 {
		return nil
	}
	sizes := s.sizes(s.learningRows(ctx))
	s.points = slices.Concat(s.starts(), s.raisedStarts(ctx), s.separateSeries())
	for stage, size := range sizes {
		job.Progress(ctx, "learning the kernel", float64(stage)/float64(len(sizes)))
		rows, err := s.subsample(ctx, size)
		if err != nil {
			return err
		}
		s.learnedFrom = rows
		if err := s.climb(ctx, rows, len(sizes)-1-stage); err != nil {
			return err
		}
	}
	s.adopt(ctx)
	return s.addNugget()
}

// addNugget moves to a learned noise the part of it that the nugget stood in for.
func (s *search) addNugget() error {
	last := s.axes[len(s.axes)-1]
	if last.Name != noiseName {
		return nil
	}
	size, err := s.priorVariance()
	s.prior.noise = min(kernel.Tidy(s.prior.noise+nugget*size), last.High)
	return err
}

// sizes returns the number of rows at each stage. There are at least two, since only the last is not guided.
func (s *search) sizes(last int) []int {
	least := min(last, max(fewestRows, rowsPerAxis*len(s.axes)))
	sizes := []int{max(least, last/growth), last}
	for sizes[0]/growth >= least {
		sizes = slices.Insert(sizes, 0, sizes[0]/growth)
	}
	return sizes
}

// tolerance is the gain in log likelihood that is not worth a step. It is tighter where steps are cheap.
func tolerance(rows int) float64 {
	n := float64(rows)
	return min(1e-9*n*n, 1e-5*n)
}

// roughTolerance serves where the loss is itself only near the one that matters.
func roughTolerance(rows int) float64 { return max(tolerance(rows), 0.01) }

// climb moves each point to its peak on some rows, and keeps those that are worth the stages which are left.
func (s *search) climb(ctx context.Context, rows *data.Set, stagesLeft int) error {
	within, goal := s.space, tolerance(rows.Len())
	if stagesLeft > 0 {
		within, goal = s.guided(), roughTolerance(rows.Len())
	}
	if s.guessed != nil {
		goal = seriesTolerance
	}
	failures := make([]error, len(s.points))
	s.eachPoint(ctx, rows, func(k int, e evidence) {
		s.points[k], failures[k] = newLoss(within, e, s.prior).descend(ctx, s.points[k], goal)
	})
	if !slices.Contains(failures, nil) || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), failures[0])
	}
	if s.thin(); stagesLeft > 0 {
		s.eachPoint(ctx, rows, func(k int, e evidence) { s.points[k].frame = newLoss(within, e, s.prior).frame(ctx, s.points[k].x) })
	}
	return ctx.Err()
}

// eachPoint runs small tasks side by side, and large ones, which use all cores themselves, in turn.
func (s *search) eachPoint(ctx context.Context, rows *data.Set, task func(k int, e evidence)) {
	const smallRows = 1000
	grain := len(s.points)
	if rows.Len() <= smallRows && int64(grain)*s.exactBytes(rows.Len()) <= job.Memory(ctx) {
		grain = 1
	}
	par.Ranges(len(s.points), grain, func(from, to int) {
		for k := from; k < to; k++ {
			task(k, s.exact(rows))
		}
	})
}

// thin sorts the points, and keeps the better half of the distinct peaks that are not far behind.
func (s *search) thin() {
	const sameLoss, samePlace, farBehind = 0.1, 0.5, 30
	slices.SortStableFunc(s.points, func(a, b point) int { return cmp.Compare(a.loss, b.loss) })
	var kept []point
	for _, p := range s.points {
		known := slices.ContainsFunc(kept, func(q point) bool {
			return p.loss-q.loss < sameLoss || floats.Distance(p.x, q.x, math.Inf(1)) < samePlace
		})
		if !known && p.loss <= s.points[0].loss+farBehind && 2*len(kept) < len(s.points) {
			kept = append(kept, p)
		}
	}
	s.points = kept
}

// starts returns the data-driven start and the random ones. These mostly have shorter lengths and less
// noise, because a climb easily finds that a function is smoother than it thought, and seldom the reverse.
func (s *search) starts() []point {
	random, points := rand.New(rand.NewPCG(s.seed, 1)), []point{{x: s.origin()}}
	between := func(low, high float64) float64 { return math.Log(low) + random.Float64()*math.Log(high/low) }
	// Neighbouring rows are about this share of the columns' spread apart.
	gap := min(0.3, math.Pow(float64(s.allRows()), -1/float64(max(1, s.rows.X.Width()))))
	for range s.restartCount() {
		x, stretch := make([]float64, len(s.axes)), 0.0
		for i, a := range s.axes {
			if i == 0 || a.Name != s.axes[i-1].Name || a.ordinal != s.axes[i-1].ordinal {
				stretch = between(gap, 3)
			}
			shift := between(0.5, 2)
			switch a.Name {
			case "length":
				shift += stretch
			case "gamma":
				shift -= 2 * stretch
			case "factor", noiseName:
				shift = between(0.01, 3)
			case "period":
				shift = 0
			}
			x[i] = a.coordinate(a.level(a.Value) + shift)
		}
		points = append(points, point{x: x})
	}
	return points
}

// restartCount grows with the kernel's parts, whose swapping of roles makes most of the peaks.
func (s *search) restartCount() int {
	if s.restarts != nil {
		return *s.restarts
	}
	if s.guessed != nil {
		return seriesRestarts
	}
	parts := slices.CompactFunc(slices.Clone(s.axes), func(a, b axis) bool { return a.Name == b.Name && a.ordinal == b.ordinal })
	return min(2*len(parts)-1, 24)
}

// adopt makes the best point the prior.
func (s *search) adopt(ctx context.Context) {
	best := s.points[0]
	values := s.tidy(best.x)
	s.prior, s.stalled = s.prior.with(values), best.stalled
	for i, value := range values {
		s.parameters[i].Value = value
	}
	if s.stalled {
		job.Notice(ctx, "the likelihood was still rising after %d steps; write some of the kernel's parameters, or bound them", mostSteps)
	}
}

// refine goes on from the best point with the sparse bound, on as many rows as
// it can afford. It chooses the inducing rows twice, as the best ones depend on the kernel.
func (s *search) refine(ctx context.Context) error {
	// Computing a row's entries and their gradient costs about as much as this many more inducing rows would.
	const rounds, rowsPerInducing, overhead = 2, 4, 200
	n := s.rows.Len()
	m := min(n, s.inducing)
	size := min(n, int(stepWork/(s.sparseStep*math.Pow(float64(m+overhead), 2))))
	if len(s.axes) == 0 || size < min(n, rowsPerInducing*m) {
		return nil
	}
	rows := s.rows.Subset(s.randomRows(size))
	s.learnedFrom = rows
	for round := range rounds {
		job.Progress(ctx, "refining the kernel", float64(round)/rounds)
		inducing, err := s.inducingRows(ctx)
		if err != nil {
			return err
		}
		bound := newLoss(s.space, s.sparse(rows, s.rows.Subset(inducing)), s.prior)
		if s.points[0], err = bound.descend(ctx, s.points[0], roughTolerance(size)); err != nil {
			return err
		}
		s.adopt(ctx)
	}
	return nil
}
