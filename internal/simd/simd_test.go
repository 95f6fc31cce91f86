package simd

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

func random[T Float](rng *rand.Rand, n int) []T {
	x := Make[T](n)
	for k := range x {
		x[k] = T(rng.NormFloat64())
	}
	return x
}

func eachPath(t *testing.T, single, double func(*testing.T)) {
	t.Helper()
	for _, p := range Paths {
		restore := p.Use()
		t.Run(p.Name+"/float32", single)
		t.Run(p.Name+"/float64", double)
		restore()
	}
}

func TestRoutinesAgreeWithTheirTwins(t *testing.T) {
	eachPath(t, agreeWithTwins[float32], agreeWithTwins[float64])
}

func agreeWithTwins[T Float](t *testing.T) {
	rng, lanes := rand.New(rand.NewPCG(1, 2)), Lanes[T]()
	const rows, depth, stride = 11, 13, 16
	panel, right, src := random[T](rng, stride*lanes), random[T](rng, rows*stride), random[T](rng, rows*lanes)
	laneBias, rowBias, start := random[T](rng, lanes), random[T](rng, rows), random[T](rng, stride*lanes)
	clear(Line(panel, 0))
	picks := make([]int32, lanes)
	for l := range picks {
		picks[l] = rng.Int32N(rows)
	}
	summed := func(dst []T, sum func(out []float64)) {
		out := slices.Repeat([]float64{1}, lanes)
		sum(out)
		for l, x := range out {
			dst[l] = T(x)
		}
	}
	starts := []int{0, 0, 1, 5, 5, 9, 20, 21, 22, 30, 31, 32}
	for name, run := range map[string]func(r *Routines[T], dst []T){
		"Dots":      func(r *Routines[T], dst []T) { r.Dots(dst, panel, right, depth, stride, laneBias, rowBias, -2) },
		"Distances": func(r *Routines[T], dst []T) { r.Distances(dst, panel, right, depth, stride, laneBias, rowBias, 0) },
		"SparseDots": func(r *Routines[T], dst []T) {
			r.SparseDots(dst, panel, picks, starts, picks, src, laneBias, rowBias, -2)
		},
		"Pack":       func(r *Routines[T], dst []T) { r.Pack(dst, right, picks, stride, 0) },
		"Scatter":    func(r *Routines[T], dst []T) { r.Scatter(dst, src[:3*lanes], lanes+5) },
		"Exp2":       func(r *Routines[T], dst []T) { r.Exp2(dst, src, -1.5) },
		"LineDots":   func(r *Routines[T], dst []T) { r.lineDots(dst[:8], src, laneBias) },
		"Sqrt":       func(r *Routines[T], dst []T) { r.Sqrt(dst, src) },
		"Affine":     func(r *Routines[T], dst []T) { r.Affine(dst, src, 2, 3) },
		"Reciprocal": func(r *Routines[T], dst []T) { r.Reciprocal(dst, src, 7) },
		"Multiply":   func(r *Routines[T], dst []T) { r.Multiply(dst, src) },
		"Accumulate": func(r *Routines[T], dst []T) { r.Accumulate(dst, src, 3) },
		"Sum":        func(r *Routines[T], dst []T) { summed(dst, func(out []float64) { r.Sum(out, src, picks, rowBias) }) },
		"Exp2Sum":    func(r *Routines[T], dst []T) { summed(dst, func(out []float64) { r.Exp2Sum(out, src, rowBias, -0.5) }) },
		"Windows": func(r *Routines[T], dst []T) {
			block := slices.Clone(src)
			summed(dst, func(out []float64) { r.Windows(out, block, rowBias, -0.5) })
			copy(dst[lanes:], block)
			r.Affine(dst, dst, 1e-4, 1) // to compare fewer bits
		},
		"Exp2Add": func(r *Routines[T], dst []T) { r.Exp2Add(dst, src, src, -0.5, 3) },
		"Log1p":   func(r *Routines[T], dst []T) { r.Exp2(dst, src, 9); r.Log1p(dst, dst[:len(src)]) },
		"Asinh":   func(r *Routines[T], dst []T) { r.Asinh(dst, src) },
		"SinPi":   func(r *Routines[T], dst []T) { r.Multiply(dst, dst); r.SinPi(dst, dst) },
		"Covary":  func(r *Routines[T], dst []T) { dst[0] = r.Covary(src, laneBias, right, rowBias, right[5:]) / 100 },
		"AtMost":  func(r *Routines[T], dst []T) { r.AtMost(dst, src, 0.3) },
		"Fade":    func(r *Routines[T], dst []T) { r.Fade(dst, src, panel[:rows*lanes], Line(panel, 2), 0.5, 0.01) },
		"ChiSquares": func(r *Routines[T], dst []T) {
			positive := Make[T](len(start))
			r.Exp2(positive, start, 1)
			r.ChiSquares(dst, positive, positive[3:], depth, stride, laneBias, rowBias, 0)
		},
		"Descend": func(r *Routines[T], dst []T) {
			dst[len(dst)-1] = T(Tag(r.Descend(dst[:4*lanes], src, panel, src[lanes:], 0.5)))
		},
		"Partner": func(r *Routines[T], dst []T) {
			gain, violation := r.Partner(dst[:4*lanes], src, panel, src[lanes:], 0.25, 9, 1e-3)
			dst[0], dst[1] = T(Tag(gain)), violation
		},
		"Center": func(r *Routines[T], dst []T) {
			x := random[float64](rand.New(rand.NewPCG(3, 4)), 60)
			dst[40] = T(r.Center(dst, x[:27], x[30:]))
		},
	} {
		twins, got, want := plain[T](), slices.Clone(start), slices.Clone(start)
		run(For[T](), got)
		run(&twins, want)
		tolerance := map[int]float64{4: 1e-5, 8: 1e-13}[Size[T]()]
		for k := range got {
			if !(math.Abs(float64(got[k]-want[k])) <= tolerance*(1+math.Abs(float64(want[k])))) {
				t.Fatalf("%s: value %d is %v, want %v", name, k, got[k], want[k])
			}
		}
	}
}

func TestExp2IsAccurateAndNeverSubnormal(t *testing.T) {
	eachPath(t, exp2IsAccurate[float32], exp2IsAccurate[float64])
}

func exp2IsAccurate[T Float](t *testing.T) {
	x := random[T](rand.New(rand.NewPCG(5, 6)), 64*Lanes[T]())
	x[0], x[1], x[2], x[3] = 0, -1030, T(math.Inf(-1)), -70.3
	y := make([]T, len(x))
	For[T]().Exp2(y, x, 1)
	if y[0] != 1 || y[1] != 0 || y[2] != 0 {
		t.Errorf("2^%v = %v, want exactly 1, 0, 0", x[:3], y[:3])
	}
	tolerance := map[int]float64{4: 1.3e-7, 8: 1e-14}[Size[T]()]
	for k := 3; k < len(x); k++ {
		if want := math.Exp2(float64(x[k])); !(math.Abs(float64(y[k])/want-1) <= tolerance) {
			t.Fatalf("2^%v = %v, want %v", x[k], y[k], want)
		}
	}
}

func TestIntegerProductsAreExact(t *testing.T) {
	const rows, depth = 9, 5
	rng := rand.New(rand.NewPCG(7, 8))
	words := func(n int) []float32 {
		x := make([]uint32, n)
		for k := range x {
			x[k] = rng.Uint32()
		}
		return As[float32](x)
	}
	panel, right, laneBias, rowBias := words(64*depth), words(rows*depth), words(64), words(rows)
	for _, p := range Paths {
		for name, c := range map[string]struct {
			product Product[float32]
			word    func(x, y uint32) int32
		}{
			"Shorts": {p.single.Shorts, func(x, y uint32) int32 {
				return int32(int16(x))*int32(int16(y)) + int32(x)>>16*(int32(y)>>16)
			}},
			"Bytes": {p.single.Bytes, func(x, y uint32) (sum int32) {
				for shift := 0; shift < 32; shift += 8 {
					lane := int32(int8(x >> shift))
					if p.single.UnsignedPanel {
						lane &= 0xff
					}
					sum += lane * int32(int8(y>>shift))
				}
				return sum
			}},
			"Bits": {p.single.Bits, func(x, y uint32) int32 { return int32(bits.OnesCount32(x & y)) }},
		} {
			if c.product == nil {
				continue
			}
			block := make([]float32, 64*rows)
			c.product(block, panel, right, depth, depth, laneBias, rowBias, 0.5)
			for at, got := range block {
				r, l := at/64, at%64
				want := As[int32](laneBias)[l] + As[int32](rowBias)[r]
				for k := range depth {
					want -= 2 * c.word(As[uint32](panel)[64*k+l], As[uint32](right)[r*depth+k])
				}
				if got != 0.5*float32(want) {
					t.Fatalf("%s %s: row %d, lane %d is %v, want %v", p.Name, name, r, l, got, 0.5*float32(want))
				}
			}
		}
	}
}

func TestRowRoutines(t *testing.T) {
	for _, p := range Paths {
		restore := p.Use()
		x, whole := make([]float64, 19), make([]int16, 19)
		for j := range x {
			x[j] = 10 + float64(j)/2
		}
		x[3] += 0.125
		if miss, norm, total := Quantize(whole, x, 10, 2, 0, 18); miss != 0.25 || norm != 2109 || total != 171 || whole[7] != 7 || whole[18] != 18 {
			t.Errorf("%s: Quantize gives %v with miss %v, norm %v and total %v", p.Name, whole, miss, norm, total)
		}
		if miss, _, _ := Quantize(whole, x, 10, 2, 5, 18); miss != 5 {
			t.Errorf("%s: a value 5 below the range misses by %v", p.Name, miss)
		}
		y := make([]float64, 19)
		if AddScaled(y, x, 2); Dot(x, y) != 2*dot(x, x) {
			t.Errorf("%s: x·2x is %v, want %v", p.Name, Dot(x, y), 2*dot(x, x))
		}
		got, want := slices.Concat(x[:16], y), slices.Concat(x[:16], y)
		if ReflectRow(got[:16], x, y, x[1:], got[16:], 2, 3, 4) != reflectRow(want[:16], x, y, x[1:], want[16:], 2, 3, 4) || !slices.Equal(got, want) {
			t.Errorf("%s: ReflectRow leaves %v, want %v", p.Name, got, want)
		}
		for j := range x {
			bad := slices.Clone(x)
			if bad[j] = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[j%3]; Finite(bad) || !Finite(x) {
				t.Errorf("%s: Finite is wrong about %v at %d", p.Name, bad[j], j)
			}
		}
		restore()
	}
}

func TestDenseRoutinesAgreeWithTheirTwins(t *testing.T) {
	const lanes, depth = 32, 7
	rng := rand.New(rand.NewPCG(9, 10))
	panel, right, start := random[float64](rng, depth*lanes), random[float64](rng, depth*lanes), random[float64](rng, lanes*lanes)
	for _, p := range Paths {
		restore := p.Use()
		for lines := range lanes + 1 {
			got, want := slices.Clone(start), slices.Clone(start)
			Update(got[:lines*lanes], panel, right, nil, -2)
			update(want[:lines*lanes], panel, right, nil, -2)
			LineDots(got[:lines], start, right[:lanes])
			lineDots(want[:lines], start, right[:lanes])
			if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-13 }) {
				t.Errorf("%s differs from its twin on %d lines", p.Name, lines)
			}
		}
		restore()
	}
}

func TestAnUnknownPathIsAnError(t *testing.T) {
	if p, err := choose("GO"); err != nil || p.Name != "go" {
		t.Errorf("GO chooses %s, %v", p.Name, err)
	}
	if _, err := choose("mmx"); err == nil {
		t.Error("mmx was accepted")
	}
}

func ExampleRoutines() {
	lanes := Lanes[float32]()
	panel, block := slices.Repeat([]float32{2}, lanes), make([]float32, lanes)
	For[float32]().Dots(block, panel, []float32{3}, 1, 1, make([]float32, lanes), []float32{1}, 1)
	fmt.Println(block[0])
	// Output: 7
}

func BenchmarkProducts(b *testing.B) {
	const rows, depth = 96, 128
	rng := rand.New(rand.NewPCG(1, 1))
	block, panel, right := random[float32](rng, 64*rows), random[float32](rng, 64*depth), random[float32](rng, rows*depth)
	bias, out := random[float32](rng, rows), make([]float64, 64)
	for _, p := range Paths {
		r := p.single
		run := func(name string, entries int, f func()) {
			b.Run(p.Name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					f()
				}
				b.ReportMetric(float64(entries*b.N)/float64(b.Elapsed().Nanoseconds()), "G/s")
			})
		}
		run("Exp2Sum", 64*rows, func() { r.Exp2Sum(out, block, bias, -1) })
		for name, product := range map[string]Product[float32]{"Dots": r.Dots, "Distances": r.Distances, "Shorts": r.Shorts, "Bytes": r.Bytes, "Bits": r.Bits} {
			if product != nil {
				run(name, 64*rows*depth, func() { product(block, panel, right, depth, depth, bias, bias, 1) })
			}
		}
	}
}
