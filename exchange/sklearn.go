package exchange

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
)

// SklearnScript is the Python program that writes what [FromSklearn] reads.
//
//go:embed from_sklearn.py
var SklearnScript string

// sklearnFormat is the version that the script writes.
const sklearnFormat = 1

var (
	sklearnTypes = map[string]libsvm.Type{
		"SVC": libsvm.CSVC, "LinearSVC": libsvm.CSVC, "NuSVC": libsvm.NuSVC, "OneClassSVM": libsvm.OneClass,
		"SVR": libsvm.EpsilonSVR, "LinearSVR": libsvm.EpsilonSVR, "NuSVR": libsvm.NuSVR,
	}
	sklearnKernels = []string{libsvm.Linear: "linear", libsvm.Polynomial: "poly", libsvm.RBF: "rbf", libsvm.Sigmoid: "sigmoid"}
)

type sklearnFile struct {
	Format    int `json:"from_sklearn"`
	Estimator string
	hyper
	Kernel       string
	Degree       int
	Gamma, Coef0 float64

	Target   string
	Columns  []string
	Scalings []struct {
		prep.Affine
		Range *[2]float64
	}

	Support, Coefficients compressed
	Bias                  []float64
	Classes               []string
	Class                 []int
	BreakTies             bool      `json:"break_ties"`
	ProbA                 []float64 `json:"prob_a"`
	ProbB                 []float64 `json:"prob_b"`

	Check sklearnCheck
}

// compressed is a matrix of compressed sparse rows.
type compressed struct {
	Width  int
	Starts []int
	Index  []int32
	Values []float64
}

// matrix returns the rows, dense if most cells are filled.
func (c compressed) matrix() (*data.Matrix, error) {
	m, err := data.NewSparse(c.Width, c.Starts, c.Index, c.Values)
	if err != nil || m.Len() == 0 || 2*m.Stored()/m.Len() <= c.Width {
		return m, err
	}
	cells := make([]float64, m.Len()*c.Width)
	for i := range m.Len() {
		m.Row(i).AddTo(cells[i*c.Width:], 1)
	}
	return data.NewDense(m.Len(), c.Width, cells)
}

// FromSklearn reads an SVM and its scalers from the JSON that [SklearnScript] writes. That
// holds some rows with scikit-learn's outputs, and a model that does not reproduce them is an error.
func FromSklearn(ctx context.Context, r io.Reader) (*pipeline.Model, Agreement, error) {
	var file sklearnFile
	if err := json.NewDecoder(r).Decode(&file); err != nil {
		return nil, Agreement{}, data.Invalid("the JSON is cut short, or not from from_sklearn.py: %w", err)
	}
	if file.Format != sklearnFormat {
		return nil, Agreement{}, data.Invalid("the JSON is not from this version of from_sklearn.py, which kernfit import --script prints")
	}
	file.nameWholeClasses()
	f, err := file.foreign()
	if err != nil {
		return nil, Agreement{}, err
	}
	m, err := f.native()
	if err != nil {
		return nil, Agreement{}, err
	}
	agreement, err := file.Check.verify(ctx, m, f)
	if err != nil {
		return nil, agreement, err
	}
	return m, agreement, nil
}

// nameWholeClasses writes the class 1.0 as 1, which is what a table's 1.0 is read as.
func (s *sklearnFile) nameWholeClasses() {
	whole := func(name string) bool {
		digits, found := strings.CutSuffix(name, ".0")
		_, err := strconv.Atoi(digits)
		return found && err == nil
	}
	if !slices.ContainsFunc(s.Classes, func(name string) bool { return !whole(name) }) {
		for _, names := range [][]string{s.Classes, s.Check.Labels} {
			for k, name := range names {
				names[k] = strings.TrimSuffix(name, ".0")
			}
		}
	}
}

func (s *sklearnFile) foreign() (f foreign, err error) {
	machine, known := sklearnTypes[s.Estimator]
	kind := slices.Index(sklearnKernels, s.Kernel)
	if !known || kind < 0 {
		return f, data.Invalid("%.40q with the kernel %.40q is not one of scikit-learn's SVMs", s.Estimator, s.Kernel)
	}
	k, badKernel := libsvm.KernelSettings{Type: libsvm.KernelType(kind), Degree: s.Degree, Gamma: s.Gamma, Coef0: s.Coef0}.Kernel()
	support, badSupport := s.Support.matrix()
	coefficients, badCoefficients := s.Coefficients.matrix()
	if err := cmp.Or(badKernel, badSupport, badCoefficients, s.checkSizes(machine.Task())); err != nil {
		return f, err
	}
	f = foreign{
		settings:  settingsOf(machine, k, s.hyper),
		expansion: &model.Expansion{Kernel: k, Rows: &data.Set{X: support}, Coefficients: coefficients, Bias: s.Bias},
		input:     data.Schema{Width: support.Width(), Target: s.Target},
		classes:   s.Classes, class: s.Class, oneVsRest: s.oneVsRest(), scoredTies: s.BreakTies, votedLabels: true,
	}
	for _, name := range s.Columns {
		f.input.Columns = append(f.input.Columns, data.Column{Name: name})
	}
	for _, scaling := range s.Scalings {
		step := prep.Step(prep.Standardize{})
		if r := scaling.Range; r != nil {
			step = prep.Range{Low: r[0], High: r[1]}
		}
		f.steps, f.scalings = append(f.steps, step), append(f.scalings, &scaling.Affine)
	}
	for p, a := range s.ProbA {
		f.sigmoids = append(f.sigmoids, calibrate.Sigmoid{Slope: -a, Offset: -s.ProbB[p]})
	}
	if err = f.expansion.Check(); err == nil && len(s.Classes) == 2 { // here alone, scikit-learn turns LIBSVM's sign round
		f.expansion, err = outputs.Combine(f.expansion, outputs.Source{Factor: -1})
	}
	return f, err
}

func (s *sklearnFile) oneVsRest() bool { return s.Estimator == "LinearSVC" && len(s.Classes) > 2 }

func (s *sklearnFile) checkSizes(task model.Task) error {
	k, width, machines := len(s.Classes), s.Support.Width, 1
	if s.oneVsRest() {
		machines = k
	} else if k > 0 {
		machines = k * (k - 1) / 2
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(s.Classes))))
	switch {
	case (task == model.Classification) != (k > 0) || k == 1 || k > multiclass.MaxClasses || distinct < k || slices.Contains(s.Classes, ""):
		return data.Invalid("a classifier, and no other model, needs 2 to %d classes with different names", multiclass.MaxClasses)
	case width < 1 || width > libsvm.MaxIndex || (s.Columns != nil && len(s.Columns) != width):
		return data.Invalid("the model has %d columns, and %d names for them", width, len(s.Columns))
	case len(s.Bias) != machines || len(s.ProbA) != len(s.ProbB):
		return data.Invalid("the model needs a bias, and with probabilities a sigmoid, for each of %d machines", machines)
	case len(s.ProbA) > 0 && (len(s.ProbA) != machines || s.oneVsRest()):
		return data.Invalid("the model has %d sigmoids for %d classes", len(s.ProbA), k)
	case s.Class != nil && (len(s.Class) != len(s.Support.Starts)-1 || slices.ContainsFunc(s.Class, func(c int) bool { return c < 0 || c >= k })):
		return data.Invalid("each support vector needs one of the %d classes", k)
	}
	for _, scaling := range s.Scalings {
		if len(scaling.Origin) != width || len(scaling.Factor) != width {
			return data.Invalid("a scaler does not have the model's %d columns", width)
		}
	}
	return nil
}
