package gram

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// scatteredWindows returns two clusters at a large offset, and queries from within them to far outside.
func scatteredWindows(width int) (w Windows, queries []float64) {
	const n, offset = 1500, 1e9
	random, values := rand.New(rand.NewPCG(1, uint64(width))), make([]float64, n)
	w = Windows{Shape: kernel.RBF{Length: 1}, Width: width}
	for i := range n {
		for range width {
			w.Points = append(w.Points, offset+float64(i%2)*300+8*random.NormFloat64())
		}
		w.Weights, w.Sharpness = append(w.Weights, math.Exp(3*random.NormFloat64())), append(w.Sharpness, 0.5+random.Float64())
		values[i] = random.Float64()
	}
	w.Values, _ = data.NewDense(n, 1, values)
	for k := range 100 * width {
		queries = append(queries, offset+math.Pow(1.12, float64(k/width))*random.NormFloat64())
	}
	return w, queries
}

func parzenByDefinition(w Windows, query []float64, without int) (logSum, mean float64) {
	logs, total := make([]float64, len(w.Weights)), floats.Sum(w.Weights)
	for i, weight := range w.Weights {
		logs[i] = math.Log(weight/total) - w.Sharpness[i]*math.Pow(floats.Distance(query, w.Points[i*w.Width:][:w.Width], 2), 2)/2
	}
	logs[without] = math.Inf(-1)
	logSum = floats.LogSumExp(logs)
	for i, l := range logs {
		mean += math.Exp(l-logSum) * w.Values.Row(i).Values[0]
	}
	return logSum, mean
}

func TestParzenSumsMatchTheirDefinitionInAnyCompany(t *testing.T) {
	for _, width := range []int{1, 2, 3, 9} {
		w, queries := scatteredWindows(width)
		without, want := data.Positions[int32](0, len(queries)/width), map[int][2]float64{}
		for i := range without {
			logSum, mean := parzenByDefinition(w, queries[i*width:][:width], i)
			want[i] = [2]float64{logSum, mean}
		}
		for _, path := range simd.Paths {
			t.Run(fmt.Sprint(path.Name, width), func(t *testing.T) {
				defer path.Use()()
				p, got := NewParzen(w), make([][2]float64, len(without))
				if err := p.Each(t.Context(), queries, without, func(i int, logSum float64, means []float64) { got[i] = [2]float64{logSum, means[0]} }); err != nil {
					t.Fatal(err)
				}
				for i, g := range got {
					if slack := 1e-9 + 1e-14*math.Abs(g[0]); !(math.Abs(g[0]-want[i][0]) < slack && math.Abs(g[1]-want[i][1]) < slack) {
						t.Errorf("query %d gives %v, not %v", i, g, want[i])
					}
					_ = p.Each(t.Context(), queries[i*width:][:width], without[i:][:1], func(_ int, logSum float64, means []float64) {
						if alone := [2]float64{logSum, means[0]}; alone != g {
							t.Errorf("query %d gives %v alone, and %v with the others", i, alone, g)
						}
					})
				}
			})
		}
	}
}
