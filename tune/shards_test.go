package tune_test

import (
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/shard"
	"github.com/kernfit/kernfit/task"
	"github.com/kernfit/kernfit/tune"
)

func TestASearchOnShardsKeepsAPatientInOneFold(t *testing.T) {
	var rows []map[string]any
	for i := range 300 {
		patient := rand.New(rand.NewPCG(uint64(i/5), 1))
		rows = append(rows, map[string]any{"patient_id": 1000 + 7*(i/5), "a": patient.Float64(), "b": patient.Float64(), "y": patient.NormFloat64()})
	}
	ctx, d := task.Site{Store: task.Folder(t.TempDir())}.Attach(t.Context()), must(data.FromMaps(rows, "y"))
	memorises := pipeline.Pipeline{Estimator: risk.Ridge{Lambda: new(1e-3), Kernel: kernel.RBF{Gamma: 1e4}}}
	m := must(tune.Search{Candidates: []model.Estimator{memorises}}.TrainShards(ctx, must(shard.Of(ctx, d.Slice(0, 150), d.Slice(150, 300)))))
	if v := m.Summary().Validation; v.Score < 0.9*v.Baseline {
		t.Errorf("the inputs only tell who a patient is, but the estimate is %+v", v)
	}
}
