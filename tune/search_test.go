package tune_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

func among(candidates ...model.Estimator) tune.Search { return tune.Search{Candidates: candidates} }

func ExampleSearch() {
	search := tune.Search{Candidates: []model.Estimator{
		svm.SVC{Kernel: kernel.Linear{}, C: 1},
		svm.SVC{Kernel: kernel.RBF{Gamma: 10}, C: tune.Auto},
	}}
	m, err := search.Fit(context.Background(), checkerboard(1, 400, 2))
	if err != nil {
		panic(err)
	}
	fmt.Printf("%T %v\n", m.Estimator().(svm.SVC).Kernel, m.Validation.Score > 0.95)
	// Output: kernel.RBF true
}

func TestContracts(t *testing.T) {
	for _, s := range []tune.Search{
		among(svm.SVC{C: 0.01}, svm.SVC{C: 1}),
		among(calibrate.Calibrate{Base: svm.SVC{Kernel: kernel.RBF{Gamma: tune.Auto}}}),
		among(svm.SVR{C: tune.Auto}),
	} {
		if err := modeltest.Check(s, modeltest.Options{DependsOn: modeltest.Chance}); err != nil {
			t.Errorf("%+v: %v", s, err)
		}
	}
}

func TestEveryCandidateIsScoredAsByCrossValidation(t *testing.T) {
	d := checkerboard(1, 300, 3)
	s := among(svm.SVC{C: 0.1}, svm.SVC{C: -1}, svm.NuSVC{Nu: 0.3, Kernel: kernel.RBF{Gamma: 20}}, svm.SVC{Kernel: kernel.Linear{}})
	for _, metric := range []metrics.Metric{metrics.Accuracy, metrics.ROCArea} {
		s.Metric, s.Folds, s.Seed = metric.Name, 4, 9
		var notice string
		m := must(s.Fit(job.WithNotices(t.Context(), func(message string) { notice = message }), d))
		for k, got := range m.Summary().Candidates {
			held, err := tune.CrossValidate(t.Context(), s.Candidates[k], d, folds.Plan{Count: 4, Seed: 9})
			switch {
			case !reflect.DeepEqual(got.Estimator, s.Candidates[k]), (err == nil) != (got.Failure == ""):
				t.Errorf("candidate %d is %+v", k, got)
			case err == nil && (math.Abs(got.Score-must(held.Score(metric))) > 0.005 || got.Share != 1):
				t.Errorf("candidate %d is %+v, but scores %v alone", k, got, must(held.Score(metric)))
			}
		}
		if _, won := m.Estimator().(svm.NuSVC); !won || !strings.Contains(notice, "c is -1") {
			t.Errorf("the winner is %+v, and the notice %q", m.Estimator(), notice)
		}
		if v := m.Validation; v.Score != m.Candidates[2].Score || math.Abs(v.Baseline-0.53) > 0.07 || v.Folds != 4 || v.Rows != 300 {
			t.Errorf("the validation is %+v", v)
		}
	}
}

func TestTiesGoToTheSimplerModel(t *testing.T) {
	d := checkerboard(1, 60, 1)
	_, _, x := d.X.Arrays()
	for i := range 30 {
		x[2*i], d.Target.Values[i] = x[2*i]+3, 1
	}
	svc := func(c, gamma float64) model.Estimator { return svm.SVC{C: c, Kernel: kernel.RBF{Gamma: gamma}} }
	m := must(among(svc(100, 1), svc(1, 1), svc(1, 0.5), svc(100, 0.5), svm.SVC{Kernel: kernel.Linear{}}).Fit(t.Context(), d))
	if got := m.Estimator().(svm.SVC); got.C != 1 || got.Kernel != (kernel.RBF{Gamma: 0.5}) {
		t.Errorf("the winner is %+v", got)
	}
}

// meter is an SVC that records the number of rows of each fit, and fails on more than Limit.
type meter struct {
	SVC   svm.SVC
	Limit int
	log   *fitLog
}

type fitLog struct {
	sync.Mutex
	rows []int
}

type meterModel struct {
	model.Model
	settings meter
}

func (meter) Task() model.Task                  { return model.Classification }
func (m meterModel) Estimator() model.Estimator { return m.settings }

func (e meter) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	e.log.Lock()
	e.log.rows = append(e.log.rows, d.Len())
	e.log.Unlock()
	m, err := e.SVC.Fit(ctx, d)
	if err != nil || (e.Limit > 0 && d.Len() > e.Limit) {
		return nil, errors.Join(err, errors.New("too many rows"))
	}
	e.SVC = m.Estimator().(svm.SVC)
	return meterModel{m, e}, nil
}

func TestAWinnerThatFailsOnAllRowsGivesWay(t *testing.T) {
	m := must(among(meter{svm.SVC{C: 100}, 199, &fitLog{}}, svm.SVC{C: 0.01}).Fit(t.Context(), checkerboard(1, 200, 2)))
	if m.Candidates[0].Failure != "too many rows" || m.Validation.Score != m.Candidates[1].Score {
		t.Errorf("the candidates are %+v", m.Candidates)
	}
}

func TestCalibrationIsPaidForOnlyWhereTheMetricNeedsIt(t *testing.T) {
	for _, c := range []struct {
		metric string
		recall float64
		fits   int // of each candidate on each fold
	}{{"accuracy", 0, 1}, {"roc_auc", 0.9, 1}, {"f1", 0.9, 6}, {"log_loss", 0, 6}} {
		log, s := &fitLog{}, tune.Search{Metric: c.metric}
		for _, cost := range []float64{1, 10} {
			s.Candidates = append(s.Candidates, pipeline.Pipeline{Estimator: calibrate.Calibrate{Base: meter{SVC: svm.SVC{C: cost}, log: log}, Recall: c.recall}})
		}
		m := must(s.Fit(t.Context(), checkerboard(1, 100, 2)))
		if _, calibrated := model.As[*calibrate.Model](m); !calibrated || len(log.rows) != 2*5*c.fits+6 {
			t.Errorf("%+v: the search made %d fits", c, len(log.rows))
		}
	}
}

func TestProgressIsReportedAndCancellingStopsTheSearch(t *testing.T) {
	for _, s := range []tune.Search{among(svm.SVC{C: 1}, svm.SVC{C: 2}), among(svm.SVC{C: tune.Auto})} {
		ctx, cancel := context.WithCancel(t.Context())
		ctx = job.WithProgress(ctx, func(stage string, done float64) {
			if stage == "searching" && done > 0.2 {
				cancel()
			}
		})
		if _, err := s.Fit(ctx, checkerboard(1, 2000, 2)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestBadSearchesAreRefusedByName(t *testing.T) {
	one := []model.Estimator{svm.SVC{}}
	for want, s := range map[string]tune.Search{
		"needs candidates":       {},
		"of one task":            among(svm.SVC{}, svm.SVR{}),
		"nothing to search by":   among(svm.OneClass{Nu: tune.Auto}),
		"is no metric":           {Candidates: one, Metric: "luck"},
		"rmse is for regression": {Candidates: one, Metric: "rmse"},
		"needs probabilities":    {Candidates: one, Metric: "log_loss"},
		"every candidate failed": among(svm.SVC{C: -1}, svm.SVC{C: -2}),
		"no range for limit":     among(meter{Limit: tune.Auto, log: &fitLog{}}),
		"at most 16": among(svm.SVC{Kernel: struct {
			kernel.Linear
			Lengths []float64
		}{Lengths: slices.Repeat([]float64{tune.Auto}, 17)}}),
	} {
		if _, err := s.Fit(t.Context(), checkerboard(1, 50, 2)); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
