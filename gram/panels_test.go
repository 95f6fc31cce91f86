package gram_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// probeRows returns positive rows whose first column is always filled. It and the last lie near offset.
func probeRows(t testing.TB, n, width int, filled, offset float64) *data.Set {
	random := rand.New(rand.NewPCG(uint64(n), uint64(width)))
	starts, index, values := []int{0}, []int32{}, []float64{}
	for range n {
		for j := range width {
			if x := random.Float64(); j == 0 || random.Float64() < filled {
				if j == 0 || j == width-1 {
					x += offset
				}
				index, values = append(index, int32(j)), append(values, x)
			}
		}
		starts = append(starts, len(values))
	}
	x, err := data.NewSparse(width, starts, index, values)
	if filled == 1 {
		x, err = data.NewDense(n, width, values)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &data.Set{X: x, Numbering: data.FromOne}
}

func resolvedOn(t testing.TB, k kernel.Kernel, d *data.Set) kernel.Kernel {
	k, err := kernel.Resolve(k, d)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

var (
	unitRBF    = kernel.RBF{Gamma: 1}
	twoColumns = kernel.On{Kernel: kernel.Laplace{}, Columns: []string{"3", "1"}}
	// probeKernels allocate nothing in a probe.
	probeKernels = []kernel.Kernel{
		nil, unitRBF, kernel.Linear{}, kernel.Poly{Degree: 3}, kernel.ARD{}, kernel.Matern{},
		kernel.Sum{Terms: []kernel.Kernel{unitRBF, kernel.RBF{Gamma: 2}, kernel.Product{Factors: []kernel.Kernel{twoColumns, kernel.Linear{}}}}},
		kernel.Func(func(x, y data.Row) float64 { return 1 / (1 + x.SquaredDistance(y.Vector)) }),
	}
)

// checkProbe compares the probe at each row of d with Eval on the stored rows.
func checkProbe(t *testing.T, p *gram.Probe, k kernel.Kernel, d *data.Set, stored []data.Row) {
	t.Helper()
	for i := range d.Len() {
		if err := p.Load(d, i); err != nil {
			t.Fatal(err)
		}
		x := d.Row(i)
		for slot, got := range append(p.Values(), p.Self()) {
			if want := k.Eval(x, append(stored, x)[slot]); !(math.Abs(got-want) <= 1e-10*max(1, math.Abs(want))) {
				t.Fatalf("%T, row %d, slot %d: got %v, want %v", k, i, slot, got, want)
			}
		}
	}
}

func TestSlotsAgreeWithEvalAsRowsAreReplaced(t *testing.T) {
	kernels := append([]kernel.Kernel{kernel.Chi2{}, kernel.Periodic{Period: 2}, kernel.Sinc{}, kernel.Normalized{Kernel: kernel.Poly{}}}, probeKernels...)
	for _, path := range simd.Paths {
		restore := path.Use()
		for _, filled := range []float64{1, 0.1} {
			sample, later := probeRows(t, 70, 12, filled, 0), probeRows(t, 20, 15, filled, 0)
			for _, k := range kernels {
				k = resolvedOn(t, k, sample)
				slots, err := gram.NewSlots(k, sample)
				if err != nil {
					t.Fatal(err)
				}
				sets, stored := []*data.Set{sample, later}, make([]data.Row, sample.Len())
				if _, sameWidth := k.(kernel.Separable); sameWidth {
					sets = sets[:1]
				}
				for _, d := range sets {
					for i := range d.Len() {
						if err := slots.Load(d, i); err != nil {
							t.Fatal(err)
						}
						slots.Store(i)
						stored[i] = d.Row(i)
					}
					checkProbe(t, slots.Probe, k, sets[len(sets)-1], stored)
				}
			}
		}
		restore()
	}
}

func TestAProbeLosesNoDigitsToAnOffset(t *testing.T) {
	for _, filled := range []float64{1, 0.15} {
		d := probeRows(t, 100, 6, filled, 1.7e9)
		panels, err := gram.NewPanels(unitRBF, d)
		if err != nil {
			t.Fatal(err)
		}
		var stored []data.Row
		for i := range d.Len() {
			stored = append(stored, d.Row(i))
		}
		checkProbe(t, panels.NewProbe(), unitRBF, d, stored)
	}
}

func TestAProbeSumsWithoutAllocating(t *testing.T) {
	for _, filled := range []float64{1, 0.1} {
		d, coefficients := probeRows(t, 50, 12, filled, 0), probeRows(t, 2, 50, 0.5, 0).X
		for _, k := range probeKernels {
			k = resolvedOn(t, k, d)
			panels, err := gram.NewPanels(k, d)
			if err != nil {
				t.Fatal(err)
			}
			p, sums, want := panels.NewProbe(), make([]float64, 2), 0.0
			allocations := testing.AllocsPerRun(3, func() {
				err = p.Load(d, 7)
				p.Sums(sums, coefficients)
			})
			for i := range d.Len() {
				want += coefficients.Row(1).At(i) * k.Eval(d.Row(7), d.Row(i))
			}
			if err != nil || allocations > 0 || math.Abs(sums[1]-want) > 1e-10*want {
				t.Errorf("%T: got %v with %v allocations and error %v, want %v", k, sums[1], allocations, err, want)
			}
		}
	}
}

func BenchmarkProbe(b *testing.B) {
	d := probeRows(b, 500, 10, 1, 0)
	panels, err := gram.NewPanels(resolvedOn(b, nil, d), d)
	if err != nil {
		b.Fatal(err)
	}
	p := panels.NewProbe()
	for i := 0; b.Loop(); i++ {
		_ = p.Load(d, i%d.Len())
		p.Values()
	}
}
