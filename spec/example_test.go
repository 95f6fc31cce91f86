package spec_test

import (
	"fmt"
	"log"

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
