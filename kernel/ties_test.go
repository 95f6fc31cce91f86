package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

func TestFindTiesRecoversABalanceAndNothingElse(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]float64, 100)
	for i := range rows {
		x := make([]float64, 60)
		for j := range x {
			x[j] = random.NormFloat64()
		}
		x[40] = 500 + 30*x[3] - 20*x[17] + 0.5*x[40]
		rows[i] = x
	}
	rows[9][3] = 1e9
	d, err := data.FromRows(rows)
	if err != nil {
		t.Fatal(err)
	}
	ties := kernel.FindTies(d)
	if ties == nil || ties.Len() != 1 || !slices.Equal(ties.Row(0).Index, []int32{3, 17, 40}) {
		t.Fatalf("the ties are %+v", ties)
	}
	if w := ties.Row(0).Values; math.Abs(w[0]/w[2]+30) > 0.2 || math.Abs(w[1]/w[2]-20) > 0.2 {
		t.Errorf("the weights are %v", w)
	}
}
