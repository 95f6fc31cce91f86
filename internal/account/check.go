package account

import (
	"fmt"
	"strings"

	"github.com/kernfit/kernfit/mercer"
	"github.com/kernfit/kernfit/spec"
)

// OfCheck gives the answer to whether a function is a kernel, and the tests behind it.
func OfCheck(result *mercer.Report) *Account {
	r := New()
	r.Fact("kernel", "Kernel", spec.FormatKernel(result.Kernel))
	r.Line("Answer", "%v", result)
	r.Set("valid", result.Valid)
	r.Set("proof", result.Proof)
	r.Set("findings", result.Findings)
	tests := r.Block("Tests", "l")
	for _, f := range result.Findings {
		outcome, certainty := "fails", "evidence"
		if f.Passed {
			outcome = "passes"
		}
		if f.Proof {
			certainty = "proof"
		}
		tests.Add(string(f.Test), outcome, certainty, f.Detail)
		if f.Witness != nil {
			describeWitness(r, f.Witness)
		}
	}
	return r
}

func describeWitness(r *Account, w *mercer.Witness) {
	const shownColumns = 8
	b := r.Block(fmt.Sprintf("Σ cᵢ·cⱼ·k(xᵢ, xⱼ) = %.6g, which no kernel can give, for", w.Sum), "rl")
	b.Add("c", "x")
	for i, c := range w.Coefficients {
		if w.Places != nil {
			b.Add(fmt.Sprintf("%.6g", c), w.Places[i])
			continue
		}
		point := strings.ReplaceAll(fmt.Sprintf("%.10g", w.Points[i][:min(shownColumns, len(w.Points[i]))]), " ", ", ")
		if len(w.Points[i]) > shownColumns {
			b.Note = "The other columns are at their means; --json lists them."
		}
		b.Add(fmt.Sprintf("%.6g", c), point)
	}
}
