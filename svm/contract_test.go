package svm_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/svm"
)

// cauchy stands for a user's own kernel, which the engine takes pair by pair.
type cauchy struct{}

func (cauchy) Eval(x, y data.Row) float64 { return 1 / (1 + x.SquaredDistance(y.Vector)/4) }

func TestEveryMachineKeepsTheContractsWithEveryKindOfKernel(t *testing.T) {
	model.Register("test.cauchy", cauchy{})
	for kernelName, c := range map[string]struct {
		kernel    kernel.Kernel
		dependsOn modeltest.Dependence
	}{
		"default":     {nil, 0},
		"laplace":     {kernel.Laplace{}, 0},
		"poly":        {kernel.Poly{Degree: 2}, 0},
		"written rbf": {kernel.RBF{Gamma: 0.3}, modeltest.Units},
		"own":         {cauchy{}, modeltest.Units},
		"linear":      {kernel.Linear{}, modeltest.Units | modeltest.Origin},
	} {
		k := c.kernel
		for name, e := range map[string]model.Estimator{
			"svc":              svm.SVC{Kernel: k},
			"balanced svc":     svm.SVC{Kernel: k, ClassWeight: multiclass.Weight{Balanced: true}},
			"nusvc":            svm.NuSVC{Kernel: k},
			"svr":              svm.SVR{Kernel: k},
			"nusvr":            svm.NuSVR{Kernel: k},
			"oneclass":         svm.OneClass{Kernel: k},
			"oneclass, with c": svm.OneClass{Kernel: k, C: 0.1},
			"svdd":             svm.SVDD{Kernel: k},
			"quantile":         svm.Quantile{Tau: 0.31, Kernel: k},
			"interior svr":     svm.SVR{Kernel: k, Solver: svm.Interior{}},
			"ovr":              multiclass.OneVsRest{Base: svm.SVC{Kernel: k}},
		} {
			if name == "oneclass" && kernelName == "linear" {
				continue // rows around the origin are refused, as no plane separates them from it
			}
			t.Run(name+", "+kernelName, func(t *testing.T) {
				if err := modeltest.Check(e, modeltest.Options{DependsOn: c.dependsOn}); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// The engine has its own encodings for small whole numbers and for wide sparse rows.
func TestTheContractsHoldOnCountsAndOnWideRows(t *testing.T) {
	for name, c := range map[string]struct {
		columns int
		cell    func(*rand.Rand) float64
	}{
		"counts":      {40, func(r *rand.Rand) float64 { return float64(r.IntN(4)) }},
		"indicators":  {100, func(r *rand.Rand) float64 { return float64(r.IntN(8) / 7) }},
		"wide sparse": {300, func(r *rand.Rand) float64 { return math.Round(max(0, r.NormFloat64()-2)*1e4) / 1024 }},
	} {
		random, rows, target := rand.New(rand.NewPCG(1, 2)), make([][]float64, 160), &data.Target{}
		for i := range rows {
			for range c.columns {
				rows[i] = append(rows[i], c.cell(random))
			}
			rows[i][i%3] += 2
			target.Values = append(target.Values, float64(i%3))
		}
		d, err := data.FromRows(rows)
		if err != nil {
			t.Fatal(err)
		}
		options := modeltest.Options{Data: d.WithTarget(target), DependsOn: modeltest.Units}
		k := kernel.RBF{Gamma: 0.02}
		for _, e := range []model.Estimator{svm.SVC{Kernel: k}, svm.SVR{Kernel: k}, svm.OneClass{Kernel: k}, svm.SVC{}} {
			if err := modeltest.Check(e, options); err != nil {
				t.Errorf("%s, %T: %v", name, e, err)
			}
		}
	}
}
