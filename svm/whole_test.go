package svm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/svm"
)

// texts has 40 of 4,000 words in each row, of which the first tells the class more often than not.
func texts(n, classes int) *data.Set {
	const words, length = 4000, 40
	random, starts, index, target := rand.New(rand.NewPCG(1, 2)), []int{0}, []int32{}, &data.Target{}
	for i := range n {
		index = append(index, int32((i+random.IntN(4)/3)%classes))
		for k := 1; k < length; k++ {
			index = append(index, int32(k*words/length+random.IntN(words/length)))
		}
		starts, target.Values = append(starts, len(index)), append(target.Values, float64(i%classes))
	}
	x, _ := data.NewSparse(words, starts, index, slices.Repeat([]float64{0.2}, len(index)))
	return &data.Set{X: x, Target: target}
}

// With room for the kernel matrix, such problems are solved on one tile, and otherwise in chunks.
func TestTheMemoryBudgetDoesNotChangeTheSolution(t *testing.T) {
	for _, c := range []struct {
		estimator model.Estimator
		set       *data.Set
	}{
		{svm.SVC{C: 2, Kernel: gaussian}, texts(4300, 2)},
		{svm.SVC{C: 2, Kernel: gaussian}, texts(1100, 5)},
		{svm.NuSVC{Nu: 0.6, Kernel: gaussian}, texts(900, 2)},
		{svm.SVR{C: 2, Kernel: gaussian}, texts(700, 3)},
		{svm.OneClass{Nu: 0.3, Kernel: gaussian}, texts(700, 2)},
	} {
		chunked, err := c.estimator.Train(job.WithMemory(t.Context(), 1<<20), c.set)
		if err != nil {
			t.Fatal(err)
		}
		whole, probe := train(t, c.estimator, c.set), c.set.Slice(0, 100)
		near(t, "scores", outputs(predict(t, whole, probe, model.Pairwise)), outputs(predict(t, chunked, probe, model.Pairwise)), 0.01)
		if got, want := whole.Summary().Optimum.Objective, chunked.Summary().Optimum.Objective; math.Abs(got/want-1) > 5e-4 {
			t.Errorf("%T: the objective is %v, and %v in chunks", c.estimator, got, want)
		}
	}
}
