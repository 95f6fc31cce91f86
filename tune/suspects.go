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
	// probability or else in score. For a numeric target it is the size of the error.
	Doubt float64
}

// Suspects lists the rows that were predicted wrongly, those most likely to
// have a wrong target first. A row whose fold never saw its class is no suspect.
func (h *HeldOut) Suspects() []Suspect {
	var suspects []Suspect
	if h.Prediction.Class != nil {
		suspects = h.misclassified()
	}
	for i, value := range h.Prediction.Value {
		if doubt := math.Abs(h.Truth.Target.Values[i] - value); doubt > 0 {
			suspects = append(suspects, Suspect{i, doubt})
		}
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Compare(b.Doubt, a.Doubt) })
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
