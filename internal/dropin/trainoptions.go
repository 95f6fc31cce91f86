package dropin

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kernfit/kernfit/libsvm"
)

const trainUsage = `Usage: svm-train [options] training_set_file [model_file]
options:
  -s type     0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR (0)
  -t kernel   0 linear       x.y
              1 polynomial   (gamma x.y + coef0)^degree
              2 Gaussian     exp(-gamma |x-y|^2)
              3 sigmoid      tanh(gamma x.y + coef0)
              4 precomputed  rows are: label 0:serial 1:k(x,x1) 2:k(x,x2) ... (2)
  -d degree   (3)
  -g gamma    (1 over the highest index)
  -r coef0    (0)
  -c C        cost of errors, for -s 0, 3 and 4 (1)
  -n nu       for -s 1, 2 and 4 (0.5)
  -p epsilon  error that costs nothing, for -s 3 (0.1)
  -wi weight  multiply C by weight for the class i, for -s 0 (1)
  -e tol      largest violation of optimality at which to stop (0.001)
  -m MB       memory for the solver, beyond the data (as much as helps, up to 2 GB in all)
  -h 0|1      accepted for LIBSVM's sake; the solver always shrinks
  -b 0|1      learn to give probabilities too (0)
  -v n        cross-validate on n folds, and write no model
  -q          print nothing but warnings, errors and the result of -v
`

type trainOptions struct {
	kind                         libsvm.Type
	settings                     libsvm.KernelSettings
	cost, nu, epsilon, tolerance float64
	weights                      map[int]float64 // by label
	megabytes                    float64         // 0 when left out
	folds                        int             // 0 without -v
	probabilities                bool
	input, output                string
}

func parseTrain(c *console, args []string) (*trainOptions, error) {
	o := &trainOptions{
		settings: libsvm.KernelSettings{Type: libsvm.RBF, Degree: 3},
		cost:     1, nu: 0.5, epsilon: 0.1, tolerance: 0.001, weights: map[int]float64{},
	}
	a := arguments{rest: args}
	for a.next() {
		o.set(c, &a)
	}
	files, err := a.files(1, 2)
	if err != nil {
		return nil, err
	}
	switch o.input = files[0]; {
	case o.folds > 0:
	case len(files) == 2:
		o.output = files[1]
	case o.input == "-":
		return nil, badUsage("rows from standard input need a model_file")
	default:
		o.output = filepath.Base(o.input) + ".model"
	}
	return o, o.check()
}

func (o *trainOptions) set(c *console, a *arguments) {
	switch a.option {
	case "-s":
		o.kind = libsvm.Type(a.integer())
	case "-t":
		o.settings.Type = libsvm.KernelType(a.integer())
	case "-d":
		o.settings.Degree = a.integer()
	case "-g":
		o.settings.Gamma = a.number()
	case "-r":
		o.settings.Coef0 = a.number()
	case "-c":
		o.cost = a.number()
	case "-n":
		o.nu = a.number()
	case "-p":
		o.epsilon = a.number()
	case "-e":
		o.tolerance = a.number()
	case "-m":
		if o.megabytes = a.number(); o.megabytes <= 0 {
			a.fail("cache_size <= 0")
		}
	case "-h":
		a.zeroOrOne()
	case "-b":
		o.probabilities = a.zeroOrOne()
	case "-v":
		if o.folds = a.integer(); o.folds < 2 {
			a.fail("n-fold cross validation: n must be at least 2")
		}
	case "-q":
		c.quiet = true
	default:
		o.setWeight(a)
	}
}

// setWeight takes -wi. The weights of a label that is named twice are multiplied.
func (o *trainOptions) setWeight(a *arguments) {
	name, isWeight := strings.CutPrefix(a.option, "-w")
	if !isWeight {
		a.unknown()
		return
	}
	label, weight := a.whole(name), a.number()
	if weight <= 0 {
		a.fail("%s needs a weight above 0", a.option)
	}
	o.weights[label] = weight * o.weight(label)
}

func (o *trainOptions) weight(label int) float64 {
	if weight, given := o.weights[label]; given {
		return weight
	}
	return 1
}

// check looks only at the options that the type of machine uses.
func (o *trainOptions) check() error {
	usesCost := o.kind != libsvm.NuSVC && o.kind != libsvm.OneClass
	usesNu := o.kind != libsvm.CSVC && o.kind != libsvm.EpsilonSVR
	switch {
	case o.kind < libsvm.CSVC || o.kind > libsvm.NuSVR:
		return fmt.Errorf("unknown svm type %d", o.kind)
	case o.tolerance <= 0:
		return errors.New("eps <= 0")
	case usesCost && o.cost <= 0:
		return errors.New("C <= 0") //nolint:staticcheck // the message is LIBSVM's
	case usesNu && (o.nu <= 0 || o.nu > 1):
		return errors.New("nu <= 0 or nu > 1")
	case o.kind == libsvm.EpsilonSVR && o.epsilon < 0:
		return errors.New("p < 0")
	}
	return checkOutput(o.output, "svm_type ", o.input)
}
