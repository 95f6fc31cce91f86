package kernfit_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
	"github.com/kernfit/kernfit/task"
	"github.com/kernfit/kernfit/tune"
)

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// waves returns rows in ascending order of their target, so that no two shards are alike. With classes, the last is rare.
func waves(n, classes int) *data.Set {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]float64, n)
	for i := range rows {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		rows[i] = []float64{a, 100 + 5*b, c / 10, math.Sin(2*a) + b*c/3 + random.NormFloat64()/10}
	}
	slices.SortFunc(rows, func(a, b []float64) int { return int(math.Copysign(1, a[3]-b[3])) })
	target := &data.Target{Values: make([]float64, n)}
	for i, row := range rows {
		if rows[i], target.Values[i] = row[:3], row[3]; classes > 0 {
			target.Values[i] = math.Floor(math.Sqrt(float64(n-1-i)/float64(n)) * float64(classes))
		}
	}
	return check(data.FromRows(rows)).WithTarget(target)
}

// A counter runs tasks one after another, and counts them.
type counter struct {
	site  task.Site
	tasks atomic.Int64
}

func (c *counter) Run(ctx context.Context, b task.Batch) (err error) {
	for k := 0; k < b.Tasks && err == nil; k++ {
		c.tasks.Add(1)
		err = c.site.Do(ctx, b, k)
	}
	return err
}

func counting(t *testing.T) (context.Context, *counter) {
	c := &counter{site: task.Site{Store: task.Folder(t.TempDir())}}
	return task.Site{Store: c.site.Store, Runner: c}.Attach(t.Context()), c
}

func sharded(ctx context.Context, d *data.Set, count int) *shard.Set {
	var parts []*data.Set
	for k := range count {
		parts = append(parts, d.Slice(k*d.Len()/count, (k+1)*d.Len()/count))
	}
	return check(shard.Of(ctx, parts...))
}

func saved(m model.Model) []byte {
	var file bytes.Buffer
	check(0, model.Save(&file, m))
	return file.Bytes()
}

func TestDividedFitsGiveTheSameBits(t *testing.T) {
	for spec, c := range map[string]struct{ rows, classes, tasks int }{
		"svc(c={0.5,2,8}, kernel=rbf(gamma={0.02,0.1,0.3,1,2,3,5,8,9,10,11,12,13,14,15,16}))": {400, 3, 3},
		"standardize | calibrate(svc(c=auto))":                                                {300, 2, 3},
		"svr(c={1,10}, kernel={rbf,laplace})":                                                 {300, 0, 2},
		"calibrate(oneclass)":                                                                 {300, 0, 1},
		"calibrate(kde)":                                                                      {300, 0, 1},
		"calibrate(gp)":                                                                       {100, 0, 1},
		"recipe":                                                                              {100, 2, 1},
		"ridge(lambda={0.1,1})":                                                               {200, 0, 1},
		"svc(kernel=rescale(rbf(gamma=0.3)))":                                                 {66_000, 5, 2},
		"ovr(nusvc(nu=0.1, kernel=rescale(rbf(gamma=1))))":                                    {600, 3, 1},
	} {
		t.Run(spec, func(t *testing.T) {
			ctx, counted := counting(t)
			e, d := check(kernfit.Parse(spec)), waves(c.rows, c.classes)
			if !bytes.Equal(saved(check(e.Train(ctx, d))), saved(check(e.Train(t.Context(), d)))) {
				t.Error("the models differ")
			}
			if tasks := counted.tasks.Load(); tasks < int64(c.tasks) {
				t.Errorf("there were only %d tasks", tasks)
			}
		})
	}
}

func TestADividedNestedCrossValidationGivesTheSameBits(t *testing.T) {
	ctx, counted := counting(t)
	e, d := check(kernfit.Parse("svc(c={1,10})")), waves(300, 3)
	got, want := check(tune.CrossValidate(ctx, e, d, folds.Plan{})), check(tune.CrossValidate(t.Context(), e, d, folds.Plan{}))
	if !reflect.DeepEqual(got.Prediction, want.Prediction) || counted.tasks.Load() < 10 {
		t.Errorf("the predictions differ, or %d tasks are too few for the inner searches", counted.tasks.Load())
	}
}

func objective(m model.Model) float64 {
	if s := m.Summary(); s.Optimum != nil {
		return s.Optimum.Objective
	}
	return m.Summary().Evidence.LogMarginalLikelihood
}

// compareSharded fits in memory and on shards, and wants the same settings, objective and predictions.
func compareSharded(t *testing.T, spec string, d *data.Set, tolerance float64) {
	ctx := task.Undivided(task.Site{Store: task.Folder(t.TempDir())}.Attach(t.Context()))
	e, shards := check(kernfit.Parse(spec)), sharded(ctx, d, 5)
	if !shard.Divides(ctx, e, shards) {
		t.Fatal("the fit does not divide")
	}
	got, want := check(shard.Train(ctx, e, shards)), check(e.Train(t.Context(), d))
	if a, b := kernfit.Spec(got), kernfit.Spec(want); a != b || got.Summary().Rows != want.Summary().Rows {
		t.Errorf("got %s on %d rows, want %s", a, got.Summary().Rows, b)
	}
	if a, b := objective(got), objective(want); math.Abs(a-b) > tolerance*math.Abs(b) {
		t.Errorf("the objective is %v, want %v", a, b)
	}
	probe := d.Subset(data.Draw(d.Len(), 200, 1))
	outputs := func(m model.Model) []float64 {
		p := check(m.Predict(t.Context(), probe, model.Pairwise))
		return slices.Concat(p.Value, p.SD, p.Score, p.Pairwise)
	}
	loaded, wanted := check(model.Load(bytes.NewReader(saved(got)))), outputs(want)
	scale := max(slices.Max(wanted), -slices.Min(wanted))
	for k, x := range outputs(loaded) {
		if math.Abs(x-wanted[k]) > 100*tolerance*scale {
			t.Fatalf("output %d is %v, want %v", k, x, wanted[k])
		}
	}
}

func TestACascadeReachesTheOptimumOfAllRows(t *testing.T) {
	const n = 17_000
	weighted := waves(n, 2)
	weighted.Weights = make([]float64, n)
	for i := range weighted.Weights {
		weighted.Weights[i] = float64(i % 3)
	}
	lone := waves(n, 2)
	lone.Target.Values[n/2] = 7
	for spec, d := range map[string]*data.Set{
		"svc":                           waves(n, 4),
		"svc(c=3)":                      lone,
		"svc(class_weight=balanced)":    waves(n, 2),
		"svc(kernel=linear, tol=0.001)": waves(n, 2),
		"nusvc(nu=0.3)":                 waves(n, 3),
		"nusvc(nu=0.499)":               waves(n, 2),
		"standardize | svr":             waves(n, 0),
		"nusvr(nu=0.9)":                 waves(n, 0),
		"oneclass":                      waves(n, 0),
		"svdd(nu=0.01)":                 waves(n, 0),
		"svc(c=2)":                      data.Concat(weighted, weighted),
	} {
		t.Run(spec, func(t *testing.T) { compareSharded(t, spec, d, 1e-4) })
	}
}

// Past the 262,144 rows of a sample, defaults and the steps' numbers come from sums over all the shards.
func TestSumsOverShardsGiveTheFitInMemory(t *testing.T) {
	d := waves(280_000, 0)
	several := d.WithTarget(&data.Target{Name: "y", Values: d.Target.Values, More: []data.Target{{Name: "z", Values: slices.Clone(d.Target.Values)}}})
	slices.Reverse(several.Target.More[0].Values)
	for spec, d := range map[string]*data.Set{
		"ridge(lambda=0.1, rank=32)":                                          d,
		"whiten | ridge(lambda=1, rank=20, kernel=rbf(gamma=0.2))":            several,
		"range | ridge(lambda=3, rank=3, kernel=linear)":                      d,
		"standardize | gp(kernel=0.5*rbf(gamma=0.3), noise=0.1, inducing=32)": d,
		"gp(inducing=16, restarts=0)":                                         d.Subset(data.Draw(d.Len(), 400, 3)),
	} {
		t.Run(spec, func(t *testing.T) { compareSharded(t, spec, d, 1e-8) })
	}
}

func TestRareCategoriesTermsAndMissingCellsCountInAllShards(t *testing.T) {
	d := waves(270_000, 0)
	kinds, notes := make([]string, d.Len()), make([]string, d.Len())
	for i := range kinds {
		kinds[i] = []string{"red", "Green", "green"}[i%3]
		if i%1000 == 0 {
			d.X.Flat()[3*i] = math.NaN()
			kinds[i], notes[i] = fmt.Sprint("rare ", i/3000), fmt.Sprintf("w%d and w%d", i/2000, i%7)
		}
	}
	d.Text = []data.TextColumn{{Name: "kind", Values: kinds}, {Name: "note", Values: notes}}
	compareSharded(t, "tfidf(on=note, chars=0) | center | ridge(lambda=1, rank=16, kernel=rbf(gamma=0.01))", d, 1e-8)
}

func TestRowsPastTheBudgetAreSearchedOnASampleOrRefused(t *testing.T) {
	ctx := job.WithMemory(task.Site{Store: task.Folder(t.TempDir())}.Attach(t.Context()), 40<<20)
	shards := sharded(ctx, waves(280_000, 0), 4)
	m := check(shard.Train(ctx, check(kernfit.Parse("ridge(lambda={1e9,1}, kernel=linear)")), shards))
	if spec := kernfit.Spec(m); m.Summary().Rows != 280_000 || spec != "ridge(lambda=1, kernel=linear)" {
		t.Errorf("got %s on %d rows", spec, m.Summary().Rows)
	}
	if _, err := shard.Train(ctx, check(kernfit.Parse("nw")), shards); err == nil || !strings.Contains(err.Error(), "--memory") {
		t.Errorf("got %v", err)
	}
}
