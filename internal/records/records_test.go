package records

import "testing"

func TestOnlyFormulasAreGuarded(t *testing.T) {
	for _, cell := range []string{"=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "-inf"} {
		if got := inert(cell); got != "'"+cell {
			t.Errorf("%q is written as %q", cell, got)
		}
	}
	for _, cell := range []string{"-1", "+1", "-1.5e-3", "-0,5", "+", "-", "", "a=b", "<=50K"} {
		if got := inert(cell); got != cell {
			t.Errorf("%q is written as %q", cell, got)
		}
	}
}
