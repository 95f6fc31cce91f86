package dropin

import (
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/svm"
	"gonum.org/v1/gonum/floats"
)

// A report holds the figures that LIBSVM prints for one machine.
type report struct {
	rows, steps           int
	objective, rho, width float64
	coefficients          []float64 // of its support vectors
	upper, lower          float64   // the largest sizes that positive and negative coefficients may have
}

// newReport describes an output of m, which came from the given machine of fitted.
func newReport(m *libsvm.Model, output int, fitted *svm.Machines, machine, rows int) report {
	return report{
		rows: rows, steps: fitted.Steps[machine], objective: fitted.Objectives[machine], width: fitted.Widths[machine],
		rho: 0 - m.Expansion.Bias[output], coefficients: m.Expansion.Coefficients.Row(output).Values,
	}
}

func (t *trainer) print(r report) {
	t.info("*\noptimization finished, #iter = %d", r.steps)
	switch {
	case t.kind == libsvm.NuSVC:
		r.upper, r.lower = 1/r.width, 1/r.width
		t.info("C = %f", r.upper)
	case t.kind == libsvm.OneClass:
		r.upper = 1
	case t.kind == libsvm.NuSVR:
		t.info("epsilon = %f", r.width)
	case r.upper == r.lower:
		t.info("nu = %f", floats.Norm(r.coefficients, 1)/(r.upper*float64(r.rows)))
	}
	const almost = 1 - 1e-12 // a bound that was scaled may be off in its last digits
	bounded := 0
	for _, c := range r.coefficients {
		if c >= almost*r.upper || c <= -almost*r.lower {
			bounded++
		}
	}
	t.info("obj = %f, rho = %f\nnSV = %d, nBSV = %d", r.objective, r.rho, len(r.coefficients), bounded)
}
