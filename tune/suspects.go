package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/metrics"
)

// A Suspect is a row whose target disagrees with what the other rows suggest.
type Suspect struct {
	// Index is the row's position in the Rows, Truth and Prediction of [HeldOut].
	Index int
	// Doubt is how far the predicted class leads the recorded one, in
	// probability or else in score. For a numeric target it is the size of the error, and for several the largest.
	Doubt float64
}

// Suspects lists the rows that were predicted wrongly, those most likely to
// have a wrong target first. A row whose fold never saw its class is no suspect.
func (h *HeldOut) Suspects() []Suspect {
	var suspects []Suspect
	if h.Prediction.Class != nil {
		suspects = h.misclassified()
	}
	if h.Prediction.Value != nil {
		suspects = h.missed()
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Compare(b.Doubt, a.Doubt) })
	return suspects
}

func (h *HeldOut) missed() (suspects []Suspect) {
	targets := h.Truth.Target.All()
	for i := range h.Prediction.Rows {
		doubt := 0.0
		for k, target := range targets {
			doubt = max(doubt, math.Abs(target.Values[i]-h.Prediction.Value[i*len(targets)+k]))
		}
		if doubt > 0 {
			suspects = append(suspects, Suspect{i, doubt})
		}
	}
	return suspects
}

func (h *HeldOut) misclassified() (suspects []Suspect) {
	p, k := h.Prediction, len(h.Prediction.Classes)
	support := p.Probabilities
	if support == nil {
		support = classScores(p)
	}
	_, class := metrics.TrueClasses(p.Classes, h.Truth.Target)
	for i, recorded := range class {
		if recorded == p.Class[i] || !slices.Contains(h.predictions[h.Fold[i]].Classes, p.Classes[recorded]) {
			continue
		}
		s := Suspect{Index: i}
		if support != nil {
			s.Doubt = support[i*k+p.Class[i]] - support[i*k+recorded]
		}
		suspects = append(suspects, s)
	}
	return suspects
}
