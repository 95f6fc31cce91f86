package dropin

import (
	"math"
	"strconv"

	"github.com/kernfit/kernfit/model"
)

// answers returns the number that LIBSVM predicts for each row: a label, a value, or −1 for an outlier and else 1.
func answers(p *model.Prediction) []float64 {
	if p.Value != nil {
		return p.Value
	}
	labels := make([]float64, len(p.Classes))
	for k, name := range p.Classes {
		labels[k], _ = strconv.ParseFloat(name, 64) // a LIBSVM model's classes are integers
	}
	out := make([]float64, p.Rows)
	for i := range out {
		switch {
		case p.Class != nil:
			out[i] = labels[p.Class[i]]
		case p.Novel[i]:
			out[i] = -1
		default:
			out[i] = 1
		}
	}
	return out
}

// A tally compares predictions with targets, a batch at a time. It keeps sums
// about the running means, so that a large offset costs no digits.
type tally struct {
	rows, correct       int
	squaredError        float64
	meanP, meanT        float64
	sumPP, sumTT, sumPT float64
}

func (t *tally) add(predicted, targets []float64) {
	for i, p := range predicted {
		y := targets[i]
		if t.rows++; p == y {
			t.correct++
		}
		dp, dt := p-t.meanP, y-t.meanT
		t.meanP += dp / float64(t.rows)
		t.meanT += dt / float64(t.rows)
		t.sumPP += dp * (p - t.meanP)
		t.sumTT += dt * (y - t.meanT)
		t.sumPT += dp * (y - t.meanT)
		t.squaredError += (p - y) * (p - y)
	}
}

func (t *tally) percent() string { return brief(100 * float64(t.correct) / float64(t.rows)) }

func (t *tally) meanSquaredError() string { return brief(t.squaredError / float64(t.rows)) }

// squaredCorrelation is "nan", as in LIBSVM, where the predictions or the targets are all the same.
func (t *tally) squaredCorrelation() string {
	r := t.sumPT / math.Sqrt(t.sumPP) / math.Sqrt(t.sumTT)
	return brief(r * r)
}
