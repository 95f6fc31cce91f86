package calibrate_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
)

func TestFitSigmoidFindsTheTrueCurveOnAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-9, 1, 1e9} {
		random, truth := rand.New(rand.NewPCG(1, 1)), calibrate.Sigmoid{Slope: 2 / scale, Offset: -1}
		scores, positive := make([]float64, 20000), make([]bool, 20000)
		for i := range scores {
			scores[i] = scale * random.NormFloat64()
			positive[i] = random.Float64() < truth.At(scores[i])
		}
		if got := must(calibrate.FitSigmoid(scores, positive, nil)); math.Abs(got.Slope*scale-2) > 0.08 || math.Abs(got.Offset+1) > 0.06 {
			t.Errorf("got %v, want %v", got, truth)
		}
	}
}

func TestFitSigmoidMeetsPlattsTargetsOnTwoScores(t *testing.T) {
	got := must(calibrate.FitFreeSigmoid([]float64{1, -1}, []bool{true, false}, []float64{3, 500}))
	if math.Abs(got.At(1)-4.0/5) > 1e-4 || math.Abs(got.At(-1)-1.0/502) > 1e-5 {
		t.Errorf("got %v and %v, want 4/5 and 1/502", got.At(1), got.At(-1))
	}
}

func TestFitSigmoidRisesWhateverTheScores(t *testing.T) {
	for name, scores := range map[string][]float64{
		"reversed": {1, 2, -1, -2}, "equal": {3, 3, 3, 3}, "zero": {0, 0, 0, 0}, "apart": {-1e300, -1, 1, 1e300}, "none": {},
	} {
		s := must(calibrate.FitSigmoid(scores, []bool{false, false, true, true}[:len(scores)], nil))
		if !(s.Slope > 0) || math.IsInf(s.Slope, 0) || s.Offset != 0 {
			t.Errorf("%s scores give %v", name, s)
		}
	}
}

func TestFitSigmoidRefusesWhatIsNoSample(t *testing.T) {
	for name, c := range map[string]struct{ scores, weights []float64 }{
		"a label short": {[]float64{1, 2, 3}, nil}, "a weight short": {[]float64{1, 2}, []float64{1}},
		"NaN": {[]float64{1, math.NaN()}, nil}, "a negative weight": {[]float64{1, 2}, []float64{1, -1}},
	} {
		if _, err := calibrate.FitSigmoid(c.scores, []bool{false, true}, c.weights); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
