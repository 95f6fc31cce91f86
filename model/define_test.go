package model_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

type Cauchy struct {
	Length float64 `json:"length"`
}

func (k Cauchy) Eval(x, y data.Row) float64 {
	return 1 / (1 + x.SquaredDistance(y.Vector)/(k.Length*k.Length))
}

func ExampleDefine() {
	model.Define("cauchy", Cauchy{}, "1/(1 + ‖x−y‖²/length²)") // once, usually in an init function

	d, err := data.FromRows([][]float64{{1}, {2}, {4}})
	if err != nil {
		log.Fatal(err)
	}
	m, err := kernfit.Fit(context.Background(), "svdd(nu=0.5, kernel=cauchy(2))", d)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernfit.Spec(m), model.Save(io.Discard, m))
	// Output: svdd(nu=0.5, kernel=cauchy(length=2)) <nil>
}

func TestDefineRefusesWhatASpecCouldNotName(t *testing.T) {
	type other struct{ Cauchy }
	for name, settings := range map[string]any{"rbf": other{}, "": other{}, "2d": other{}, "Other": other{}, "an_other": other{}, "pointer": &other{}, "nothing": nil} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was accepted")
				}
			}()
			model.Define(name, settings, "")
		})
	}
}

type byPointer struct{}

func (*byPointer) Eval(_, _ data.Row) float64 { return 1 }

func TestASpecSaysWhyADefinedTypeDoesNotServe(t *testing.T) {
	model.Define("bypointer", byPointer{}, "")
	if _, err := kernfit.Parse("svc(kernel=bypointer)"); err == nil || !strings.Contains(err.Error(), "lacks a method of kernel.Kernel") {
		t.Error(err)
	}
}
