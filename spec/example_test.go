package spec_test

import (
	"fmt"
	"log"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

func ExampleParse() {
	e, err := spec.Parse("standardize | svc(c={1,10}, kernel={linear,rbf})")
	if err != nil {
		log.Fatal(err)
	}
	for _, candidate := range e.(tune.Search).Candidates {
		fmt.Println(spec.Format(candidate))
	}
	// Output:
	// standardize | svc(c=1, kernel=linear)
	// standardize | svc(c=1, kernel=rbf)
	// standardize | svc(c=10, kernel=linear)
	// standardize | svc(c=10, kernel=rbf)
}

func ExampleFormat() {
	fmt.Println(spec.Format(svm.SVC{C: 10, Kernel: kernel.RBF{Gamma: 0.5}}))
	// Output: svc(c=10, kernel=rbf(gamma=0.5))
}

func ExampleError() {
	_, err := spec.Parse("svc(kernel=rbf(gama=0.5))")
	fmt.Println(err)
	// Output:
	// spec, position 16: rbf has no parameter "gama"; did you mean gamma?
	//   svc(kernel=rbf(gama=0.5))
	//                  ^
}

type Cauchy struct {
	Width float64 `json:"width"`
}

func (k Cauchy) Eval(x, y data.Row) float64 {
	return 1 / (1 + x.SquaredDistance(y.Vector)/(k.Width*k.Width))
}

func ExampleRegister() {
	spec.Register("cauchy", Cauchy{}, "1/(1 + ‖x−y‖²/width²)")
	k, err := spec.ParseKernel("cauchy(2)")
	fmt.Printf("%#v %v\n", k, err)
	// Output: spec_test.Cauchy{Width:2} <nil>
}
