package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
)

// For y = 3a + b with standard normal columns, shuffling one moves y by its weight times E|z − z′| = 2/√π.
func TestRelevanceIsTheMeanChangeOfALinearModel(t *testing.T) {
	d := valued(cloud(1000, 3))
	s := must(newStudy(t.Context(), fit(t, "ridge(kernel=linear)", d), d, Options{}))
	for k, weight := range []float64{3, 1, 0} {
		if r := s.relevance[k]; r.column != k || math.Abs(r.change-weight*2/math.SqrtPi) > 0.02+0.08*weight {
			t.Errorf("place %d has %+v", k, r)
		}
	}
}

func TestSupportVectorsAreDrawnInTheUnitsOfTheData(t *testing.T) {
	d := classed(cloud(100, 3), 2)
	for _, text := range []string{"svc", "standardize | svc", "tame | svc"} {
		s := must(newStudy(t.Context(), fit(t, text, d), d, Options{}))
		view, rings := must(s.slice(t.Context(), []int{2, 0})), s.rings()
		for k := range rings.Len() {
			if row := d.X.Row(rings.ID(k)); !(math.Hypot(view.ringXs[k]-row.At(2), view.ringYs[k]-row.At(0)) < 1e-3) {
				t.Fatalf("%s: the row %v is drawn at %v, %v", text, row.Values, view.ringXs[k], view.ringYs[k])
			}
		}
	}
}

func TestTheThresholdPartsTheRowsAsTheModelDoes(t *testing.T) {
	d := classed(cloud(300, 14), 2)
	s := must(newStudy(t.Context(), fit(t, "calibrate(svc(c=0.1), recall=0.99)", d), d, Options{}))
	cut, ok := s.cut()
	if classes := each(s.prediction.Score, func(x float64) int { return indicator(x > cut) }); !ok || !slices.Equal(classes, s.prediction.Class) {
		t.Errorf("the threshold %v gives other labels", cut)
	}
}

func TestAMarginalIsInTheUnitsOfTheData(t *testing.T) {
	for width := 1; width <= 2; width++ {
		d := cloud(2000, width)
		s := must(newStudy(t.Context(), fit(t, "range | kde", d), d, Options{}))
		density := s.drawnDensity
		if width == 1 {
			density = s.exactDensity
		}
		xs, ys, err := density(t.Context(), 0, s.cells.axis(0))
		normal := each(xs, func(x float64) float64 { return math.Exp(-(x-100)*(x-100)/2) / math.Sqrt(2*math.Pi) })
		if err != nil || len(ys) == 0 || !floats.EqualApprox(ys, normal, 0.05) {
			t.Errorf("with %d columns, the density is %.2f, and the error %v", width, ys, err)
		}
	}
}

func TestTheDirectionsAreThePrincipalComponents(t *testing.T) {
	const rows, width = 200, 4
	random := rand.New(rand.NewPCG(1, 2))
	values := each(upTo(rows*width), func(at int) float64 { return 5 + float64(int(1)<<(at%width))*random.NormFloat64() })
	space := newSpace(&data.Set{X: must(data.NewDense(rows, width, values)), Prepared: true}, random)
	var pca stat.PC
	var want mat.Dense
	pca.PrincipalComponents(mat.NewDense(rows, width, values), nil)
	pca.VectorsTo(&want)
	first := space.direction(nil, nil)
	second := space.direction(nil, first)
	for k, got := range [][]float64{first, second} {
		if cosine := math.Abs(floats.Dot(got, mat.Col(nil, k, &want))); cosine < 1-1e-9 {
			t.Errorf("direction %d has the cosine %v with gonum's", k, cosine)
		}
	}
	point := space.points(first, second, []float64{2}, []float64{-3})
	if got := slices.Concat(space.along(first, point), space.along(second, point)); !floats.EqualApprox(got, []float64{2, -3}, 1e-9) {
		t.Errorf("the point at 2, −3 is found at %v", got)
	}
}

func TestWilsonsIntervalSolvesItsEquation(t *testing.T) {
	for _, share := range []float64{0, 0.3, 1} {
		low, high := wilson(share, 20)
		for _, p := range []float64{low, high} {
			if miss := (share-p)*(share-p) - 1.96*1.96*p*(1-p)/20; math.Abs(miss) > 1e-12 || low >= high {
				t.Errorf("the end %v for the share %v misses by %v", p, share, miss)
			}
		}
	}
}

func TestLargestKeepsTheEarlierOfEqualValues(t *testing.T) {
	values := []float64{1, 5, 3, 5, 9, 3}
	if got := largest(len(values), 4, func(i int) float64 { return values[i] }); !slices.Equal(got, []int{4, 1, 3, 2}) {
		t.Errorf("got %v", got)
	}
}
