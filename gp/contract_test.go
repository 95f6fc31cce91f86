package gp

import (
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
)

func TestEveryProcessKeepsTheContracts(t *testing.T) {
	written, once := kernel.Scaled{Kernel: kernel.RBF{Gamma: 2}, Factor: 3}, new(0)
	numbers, two, three := generate(1, 80, 3, noisyWave), generate(1, 60, 2, classOf(2)), generate(1, 45, 1, classOf(3))
	for name, c := range map[string]struct {
		estimator model.Estimator
		rows      *data.Set // nil gives larger ones
		dependsOn modeltest.Dependence
	}{
		"gp":                  {Regression{}, numbers, 0},
		"gp, ard":             {Regression{Kernel: kernel.ARD{}, Restarts: once}, numbers, 0},
		"gp, linear mean":     {Regression{Mean: Trend, Restarts: once}, numbers, 0},
		"gp, written":         {Regression{Kernel: written, Noise: new(0.1)}, nil, modeltest.Units},
		"sparse gp":           {Regression{Inducing: 20, Restarts: once}, numbers, modeltest.Chance},
		"sparse gp, written":  {Regression{Kernel: written, Noise: new(0.1), Inducing: 70}, nil, modeltest.Chance | modeltest.Units},
		"gpc":                 {Classification{Restarts: once}, two, 0},
		"gpc, three classes":  {Classification{Restarts: once}, three, 0},
		"gpc, linear mean":    {Classification{Kernel: written, Mean: Trend}, three, modeltest.Units},
		"sparse gpc":          {Classification{Inducing: 12, Restarts: once}, two, modeltest.Chance},
		"sparse gpc, written": {Classification{Kernel: written, Inducing: 20}, nil, modeltest.Chance | modeltest.Units},
		"blr":                 {Linear{}, nil, modeltest.Units},
	} {
		t.Run(name, func(t *testing.T) {
			if err := modeltest.Check(c.estimator, modeltest.Options{Data: c.rows, DependsOn: c.dependsOn}); err != nil {
				t.Error(err)
			}
		})
	}
}
