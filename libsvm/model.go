package libsvm

import (
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

// A Model is what a LIBSVM model file holds. It is safe for concurrent use.
type Model struct {
	Type Type
	// Labels lists a classifier's classes in the file's order. Pairs of them run (0,1), (0,2), …, (1,2), ….
	Labels []int
	// Class holds the position in Labels of each support vector's class.
	Class []int
	// Expansion has an output for each pair of classes, positive for the
	// first, or else one output. Its Bias is −rho. Under a precomputed kernel,
	// a support vector's ID is its serial number less one.
	Expansion *model.Expansion

	// Sigmoids give a classifier's probability for the first class of each pair.
	Sigmoids []calibrate.Sigmoid
	// Sigma is the scale of the Laplace distribution of a regressor's errors.
	Sigma *float64
	// DensityMarks holds the [MarkCount] ascending scores at which a one-class probability steps up.
	DensityMarks []float64

	// Range, if set, scales rows before they are predicted. It has a file of its own.
	Range *Range
}

// A Type is a kind of machine, numbered as svm-train's -s numbers it.
type Type int

// The types.
const (
	CSVC Type = iota
	NuSVC
	OneClass
	EpsilonSVR
	NuSVR
)

var typeNames = []string{"c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"}

// Task says what machines of the type predict.
func (t Type) Task() model.Task {
	switch t {
	case CSVC, NuSVC:
		return model.Classification
	case OneClass:
		return model.Novelty
	}
	return model.Regression
}

// pairNumber returns the number that multiclass.Pairs gives two of k classes.
func pairNumber(k, a, b int) int {
	a, b = min(a, b), max(a, b)
	return a*(2*k-a-1)/2 + b - a - 1
}

func pairCount(k int) int { return k * (k - 1) / 2 }

// classCount is the file's nr_class, which is 2 for the machines that have one output and no classes.
func (m *Model) classCount() int {
	if m.Type.Task() == model.Classification {
		return len(m.Labels)
	}
	return 2
}

// HasProbabilities reports whether the model was trained with -b 1.
func (m *Model) HasProbabilities() bool {
	return m.Sigmoids != nil || m.Sigma != nil || m.DensityMarks != nil
}

// Check reports fields that do not fit together, or that a model file cannot hold.
func (m *Model) Check() error {
	if m == nil || m.Type < CSVC || m.Type > NuSVR || m.Expansion == nil {
		return data.Invalid("the model needs one of the five types, and an expansion")
	}
	if err := m.Expansion.Check(); err != nil {
		return err
	}
	if _, err := describe(m.Expansion.Kernel); err != nil {
		return err
	}
	if outputs, want := len(m.Expansion.Bias), pairCount(m.classCount()); outputs != want {
		return data.Invalid("the model has %d outputs, but needs %d", outputs, want)
	}
	if m.Type.Task() == model.Classification {
		if err := m.checkClasses(); err != nil {
			return err
		}
	}
	return m.checkProbabilities()
}

func (m *Model) checkClasses() error {
	k := len(m.Labels)
	if k == 0 || len(slices.Compact(slices.Sorted(slices.Values(m.Labels)))) < k {
		return data.Invalid("the model's labels are missing, or one is repeated")
	}
	unknown := func(class int) bool { return class < 0 || class >= k }
	if len(m.Class) != m.Expansion.Rows.Len() || slices.ContainsFunc(m.Class, unknown) {
		return data.Invalid("each support vector needs one of the %d classes", k)
	}
	return nil
}

func (m *Model) checkProbabilities() error {
	task, numbers := m.Type.Task(), slices.Clone(m.DensityMarks)
	switch {
	case m.Sigmoids != nil && (task != model.Classification || len(m.Sigmoids) != len(m.Expansion.Bias)):
		return data.Invalid("probA and probB belong to a classifier, and have a value for each pair of classes")
	case m.Sigma != nil && (task != model.Regression || *m.Sigma < 0):
		return data.Invalid("probA without probB belongs to a regressor, and is not negative")
	case m.DensityMarks != nil && (task != model.Novelty || len(m.DensityMarks) != MarkCount || !slices.IsSorted(m.DensityMarks)):
		return data.Invalid("prob_density_marks belongs to a one-class model, and has %d ascending values", MarkCount)
	case m.Sigma != nil:
		numbers = append(numbers, *m.Sigma)
	}
	for _, s := range m.Sigmoids {
		numbers = append(numbers, s.Slope, s.Offset)
	}
	if !simd.Finite(numbers) {
		return data.Invalid("the parameters of the model's probabilities are not all finite")
	}
	return nil
}
