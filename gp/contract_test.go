package gp

import (
	"testing"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
)

func TestEveryProcessKeepsTheContracts(t *testing.T) {
	written := kernel.Scaled{Kernel: kernel.RBF{Gamma: 0.1}, Factor: 3}
	for name, c := range map[string]struct {
		estimator model.Estimator
		dependsOn modeltest.Dependence
	}{
		"gp":              {Regression{}, 0},
		"gp, ard":         {Regression{Kernel: kernel.ARD{}, Restarts: new(0)}, 0},
		"gp, linear mean": {Regression{Mean: Trend, Restarts: new(0)}, 0},
		"gp, written":     {Regression{Kernel: written, Noise: new(0.1), Mean: Fixed(0)}, modeltest.Units},
		"sparse gp":       {Regression{Inducing: 20, Restarts: new(0)}, modeltest.Chance},
		"gpc":             {Classification{Kernel: kernel.Scaled{Kernel: kernel.RBF{}, Factor: 3}, Inducing: 12, Restarts: new(0)}, modeltest.Chance},
		"gpc, written":    {Classification{Kernel: written, Mean: Fixed(0)}, modeltest.Units},
		"sparse gpc":      {Classification{Kernel: written, Inducing: 20}, modeltest.Chance | modeltest.Units},
		"blr":             {Linear{}, modeltest.Units},
	} {
		t.Run(name, func(t *testing.T) {
			if err := modeltest.Check(c.estimator, modeltest.Options{DependsOn: c.dependsOn}); err != nil {
				t.Error(err)
			}
		})
	}
}
