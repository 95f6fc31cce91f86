package pipeline_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

// sweep runs three folds, and returns them and the trials by candidate and fold.
func sweep(t *testing.T, d *data.Set, candidates ...model.Estimator) ([]model.Split, map[[2]int]model.Trial) {
	t.Helper()
	var mutex sync.Mutex
	trials := map[[2]int]model.Trial{}
	splits := must(folds.Plan{Count: 3}.Split(t.Context(), d, model.Classification))
	err := model.Sweep{Data: d, Candidates: candidates, Splits: splits, Report: func(trial model.Trial) {
		mutex.Lock()
		defer mutex.Unlock()
		trials[[2]int{trial.Candidate, trial.Split}] = trial
	}}.Run(t.Context())
	if err != nil || len(trials) != 3*len(candidates) {
		t.Fatalf("%d trials, and the error %v", len(trials), err)
	}
	return splits, trials
}

func TestASweepAgreesWithSeparateFits(t *testing.T) {
	var candidates []model.Estimator
	for _, c := range []float64{0.5, 5} {
		for _, steps := range [][]prep.Step{nil, {prep.Raw{}}, {prep.Tame{}}, {prep.Range{Low: 1}}} {
			candidates = append(candidates, pipeline.Pipeline{Steps: steps, Estimator: svm.SVC{C: c}})
		}
	}
	for _, d := range []*data.Set{mixed(60), clean(60)} {
		splits, trials := sweep(t, d, candidates...)
		for _, trial := range trials {
			split := splits[trial.Split]
			m, err := candidates[trial.Candidate].Train(t.Context(), d.Subset(split.Train))
			if (err == nil) != (trial.Err == nil) {
				t.Fatalf("candidate %d fails with %v alone and %v in a sweep", trial.Candidate, err, trial.Err)
			}
			if err == nil && floats.Distance(must(m.Predict(t.Context(), d.Subset(split.Test))).Score, trial.Prediction.Score, 2) > 0.02 {
				t.Errorf("candidate %d on fold %d differs from a separate fit", trial.Candidate, trial.Split)
			}
		}
	}
}

// recorder is a step that notes the rows of each fit.
type recorder struct{ fits *[][]int }

func (r recorder) Fit(_ context.Context, d *data.Set) (prep.Transform, error) {
	*r.fits = append(*r.fits, d.IDs)
	return prep.Raw{}, nil
}

func TestStepsSeeOnlyTrainingRowsOnceForAllCandidates(t *testing.T) {
	var fits [][]int
	splits, _ := sweep(t, mixed(30),
		pipeline.Pipeline{Steps: []prep.Step{recorder{&fits}}, Estimator: svm.SVC{C: 1}},
		pipeline.Pipeline{Steps: []prep.Step{recorder{&fits}}, Estimator: svm.SVC{C: 2}})
	if !slices.EqualFunc(fits, splits, func(rows []int, s model.Split) bool { return slices.Equal(rows, s.Train) }) {
		t.Errorf("the step was fitted on %v, for the folds %v", fits, splits)
	}
}

// sweepSpy is an estimator that shows the sweeps which it is given.
type sweepSpy struct {
	spy
	sweeps *[]model.Sweep
}

func (s sweepSpy) Sweep(ctx context.Context, sweep model.Sweep) error {
	*s.sweeps = append(*s.sweeps, sweep)
	return sweep.RunSeparately(ctx)
}

func TestCleanRowsReachTheEstimatorInOneSweep(t *testing.T) {
	var sweeps []model.Sweep
	d, p := clean(30), pipeline.Pipeline{Estimator: sweepSpy{spy{func(*data.Set) {}}, &sweeps}}
	sweep(t, d, p, p)
	if len(sweeps) != 1 || sweeps[0].Data.X != d.X {
		t.Errorf("the estimator got %d sweeps, or a copy of the rows", len(sweeps))
	}
}
