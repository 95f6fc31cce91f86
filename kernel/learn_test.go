package kernel_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// weekly returns ten years of weekly dates, with a trend and a yearly cycle.
func weekly() *data.Set {
	rows, target := make([][]float64, 520), &data.Target{}
	for i := range rows {
		rows[i] = []float64{10000 + 7*float64(i)}
		target.Values = append(target.Values, float64(i)/10+math.Sin(2*math.Pi*rows[i][0]/365.25))
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(target)
}

func ExampleStart() {
	k, _ := spec.ParseKernel("rbf + rbf*periodic(period=365.25) + rbf")
	start, parameters, err := kernel.Start(k, weekly(), 3)
	if err != nil {
		panic(err)
	}
	fmt.Println(spec.FormatKernel(start))
	for _, p := range parameters {
		if p.Fixed {
			fmt.Println("fixed:", p.Name, p.Value)
		}
	}
	// Output:
	// 1*rbf(length=743.011) + 1*rbf(length=1050.78)*periodic(period=365.25, length=1.41421) + 0.0438529*rbf(length=32.5832)
	// fixed: period 365.25
}

func TestWhatIsLeftOutIsLearnedAndTheCompleteSpecLeavesNothing(t *testing.T) {
	d, _ := data.FromRows([][]float64{{1, 300, 5}, {2, 100, 5}, {4, 700, 5}, {3, 200, 5}})
	for text, want := range map[string]string{
		"rbf":                               "factor length",
		"1*rbf(gamma=2)":                    "",
		"ard":                               "factor length1 length2", // the third column is constant
		"ard(rq, length=2)":                 "factor alpha",
		"rbf + const + 2*linear + white":    "factor length factor factor",
		"(matern + linear)*periodic(on=1)":  "factor length factor period length",
		"on(rq(length=1) + poly, [1, 2])":   "factor alpha factor gamma offset",
		"normalize(rbf + 2*const)*sinc":     "factor length length",
		"integral(ard*laplace(length=900))": "factor length1 length2",
	} {
		start, parameters, err := kernel.Start(parse(t, text), d.WithTarget(&data.Target{Values: []float64{1, 2, 3, 4}}), 7)
		if err != nil {
			t.Fatal(text, err)
		}
		var free []string
		for _, p := range parameters {
			if !p.Fixed && p.Low < p.Value && p.Value < p.High {
				free = append(free, p.Name+p.Column)
			}
		}
		got, values := strings.Join(free, " "), kernel.Values(parameters)
		if got != want || !reflect.DeepEqual(values, kernel.Values(kernel.Parameters(start))) || !reflect.DeepEqual(kernel.With(start, values), start) {
			t.Errorf("%s learns %q, want %q; it starts from %v", text, got, want, spec.FormatKernel(start))
		}
		complete := spec.FormatKernel(start)
		again, parameters, err := kernel.Start(parse(t, complete), d.WithTarget(&data.Target{Values: []float64{1, 2, 3, 4}}), 7)
		for _, p := range parameters {
			if !p.Fixed {
				t.Errorf("%s leaves out %s", complete, p.Name)
			}
		}
		if err != nil || !reflect.DeepEqual(again, start) {
			t.Errorf("%s starts again as %s, %v", complete, spec.FormatKernel(again), err)
		}
	}
}

func TestAPeriodThatIsLeftOutStartsAtTheTargetsCycle(t *testing.T) {
	_, parameters, err := kernel.Start(kernel.Periodic{}, weekly(), 1)
	if err != nil || parameters[1].Name != "period" || math.Abs(parameters[1].Value-365.25) > 4 {
		t.Errorf("%+v, %v", parameters, err)
	}
}
