package spec_test

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

func parse(tb testing.TB, text string) model.Estimator {
	tb.Helper()
	e, err := spec.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func piped(e model.Estimator, steps ...prep.Step) model.Estimator {
	return pipeline.Pipeline{Steps: steps, Estimator: e}
}

func among(candidates ...model.Estimator) tune.Search { return tune.Search{Candidates: candidates} }

func TestASpecMapsOntoGoValues(t *testing.T) {
	for text, want := range map[string]model.Estimator{
		"svc":                              piped(svm.SVC{}),
		"svc(c=10, kernel=rbf(gamma=0.5))": piped(svm.SVC{C: 10, Kernel: kernel.RBF{Gamma: 0.5}}),
		"recipe(Regression)":               auto.Recipe{Goal: model.Regression},
		"svc(c=inf)":                       piped(svm.SVC{C: math.Inf(1)}),
		"svr(epsilon=0)":                   piped(svm.SVR{Epsilon: new(0.0)}),
		"svc(kernel=poly(2, offset=0))":    piped(svm.SVC{Kernel: kernel.Poly{Degree: 2, Offset: new(0.0)}}),
		"svc(kernel=tanh(offset=0))":       piped(svm.SVC{Kernel: kernel.Tanh{}}),
		"svc(class_weight=balanced)":       piped(svm.SVC{ClassWeight: multiclass.Weight{Balanced: true}}),
		`svc(class_weight=[+1=2, -1.0=0, "1.0"=3, >50K=4])`: piped(svm.SVC{
			ClassWeight: multiclass.Weight{Of: map[string]float64{"1": 2, "-1": 0, "1.0": 3, ">50K": 4}},
		}),
		"center | whiten(2) | ovr(nusvc)": piped(multiclass.OneVsRest{Base: svm.NuSVC{}}, prep.Center{}, prep.Whiten{Components: 2}),
		"calibrate(raw | svc, folds=3)":   piped(calibrate.Calibrate{Base: piped(svm.SVC{}, prep.Raw{}), Folds: 3}),
		`tfidf(on=[a, "b, c"]) | svc`:     piped(svm.SVC{}, prep.TFIDF{On: []string{"a", "b, c"}}),
		"svc(c=auto)":                     among(piped(svm.SVC{C: tune.Auto})),
		"svc(c={1,2}, kernel={linear, poly(auto)})": among(
			piped(svm.SVC{C: 1, Kernel: kernel.Linear{}}), piped(svm.SVC{C: 1, Kernel: kernel.Poly{Degree: tune.Auto}}),
			piped(svm.SVC{C: 2, Kernel: kernel.Linear{}}), piped(svm.SVC{C: 2, Kernel: kernel.Poly{Degree: tune.Auto}})),
		"{raw, center | ica} | svc":      among(piped(svm.SVC{}, prep.Raw{}), piped(svm.SVC{}, prep.Center{}, prep.ICA{})),
		"{nusvc, svc(c={1, {2}})}":       among(piped(svm.NuSVC{}), piped(svm.SVC{C: 1}), piped(svm.SVC{C: 2})),
		"calibrate(svc({1}))":            among(piped(calibrate.Calibrate{Base: svm.SVC{C: 1}})),
		"calibrate(search(svc({1, 2})))": piped(calibrate.Calibrate{Base: among(svm.SVC{C: 1}, svm.SVC{C: 2})}),
		"search(svc(auto), metric=f1)":   tune.Search{Candidates: []model.Estimator{piped(svm.SVC{C: tune.Auto})}, Metric: "f1"},
	} {
		if got := parse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %#v\nwant %#v", text, got, want)
		}
	}
}

func TestFormatGivesTheCanonicalSpelling(t *testing.T) {
	for text, want := range map[string]string{
		" SVC ( C = 1e+01 ,\n Kernel = 'RBF' , ) ":         "svc(c=10, kernel=rbf)",
		"Nu_SVC(.5, classWeight='balanced')":               "nusvc(nu=0.5, class_weight=balanced)",
		"svc(c=+Infinity, tol=0.00001)":                    "svc(c=inf, tol=1e-5)",
		"svc(c=12345678, tol=0.30000000000000004)":         "svc(c=1.2345678e7, tol=0.30000000000000004)",
		"(raw | (center | svc()))":                         "raw | center | svc",
		"ovr(base=svc(kernel=rescale(kernel=poly(3.0))))":  "ovr(svc(kernel=rescale(poly(degree=3))))",
		"tfidf(on='auto', max_terms=1e6) | svc":            `tfidf(max_terms=1000000, on=["auto"]) | svc`,
		"svc(class_weight=[balanced, b=1, 'a b'=2])":       `svc(class_weight=[balanced, "a b"=2, b=1])`,
		"ica(seed=18446744073709551615) | svc":             "ica(seed=18446744073709551615) | svc",
		"svc(kernel=(rbf*2+(linear+1)^2*(rq*const)))":      "svc(kernel=2*rbf + (linear + 1*const)^2*(rq*const))",
		"svc(kernel=1e+3*RBF(on=a, length=2)*rq+2+poly)":   "svc(kernel=1000*rbf(length=2, on=a)*rq + 2*const + poly)",
		"svc(kernel=on(rbf + rq, [a, 'b c']))":             `svc(kernel=on(rbf + rq, columns=[a, "b c"]))`,
		"svc(kernel={1, 2}*rbf + linear^auto)":             "svc(kernel={1, 2}*rbf + linear^auto)",
		"{svc(1), svc(2)}":                                 "svc(c={1, 2})",
		"search(svc, LogLoss)":                             "search(svc, metric=log_loss)",
		"search(svc)":                                      "{svc}",
		"{raw, ica} | svc({1, 2}, kernel=rbf({3, auto}))":  "{raw, ica} | svc(c={1, 2}, kernel=rbf(gamma={3, auto}))",
		"{svc(1, kernel=rbf), svc(2, kernel=poly), nusvc}": "{svc(c=1, kernel=rbf), svc(c=2, kernel=poly), nusvc}",
		"search(svc({1, 2}), folds={3, 4})":                "{search(svc(c={1, 2}), folds=3), search(svc(c={1, 2}), folds=4)}",
		"svc(kernel={rbf, poly}, c={1, 2})":                "svc(kernel={rbf, poly}, c={1, 2})",
	} {
		if got := spec.Format(parse(t, text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestFormatShowsWhatHasNoName(t *testing.T) {
	e := piped(&svm.SVC{Kernel: kernel.Func(kernel.Linear{}.Eval)}, prep.Map{})
	if got := spec.Format(e) + " " + spec.Format(nil); got != "<prep.Map> | svc(kernel=<kernel.Func>) <nil>" {
		t.Error(got)
	}
}

func TestAMistakeIsShownWhereItIs(t *testing.T) {
	// ‸ marks the place of the caret.
	for marked, want := range map[string]string{
		"‸":                                   "empty",
		"‸scv":                                "did you mean svc?",
		"‸standardise | svc":                  "did you mean standardize?",
		"‸StandardScaler | svc":               "here it is called standardize",
		"‸LinearSVC":                          "svc(kernel=linear)",
		"‸forest":                             "choose from svc, nusvc",
		"svc(kernel=‸gaussian)":               "here it is called rbf",
		"svc(kernel=‸sigmoid)":                "here it is called tanh",
		"svc(kernel=poly(‸coef0=1))":          "here it is called offset",
		"svc(‸kernal=rbf)":                    "did you mean kernel?",
		"svc(kernel=rbf, ‸gamma=1)":           "kernel=rbf(gamma=…)",
		"svc(‸probability=True)":              "calibrate(svc)",
		"svc(kernel=rbf(gamma=‸scale))":       "leave the value out",
		"svc(kernel=rbf(gamma=‸'auto'))":      "takes a number",
		"svc(‸rbf)":                           "write kernel=rbf",
		"svc(kernel=linear(‸c=1))":            "takes no parameters",
		"svc(kernel=laplace(1, ‸2))":          "takes only length",
		"svc(c=‸0)":                           "c of svc cannot be 0",
		"svc(c={1, ‸-0.0})":                   "cannot be -0.0",
		"svc(kernel=rbf(gamma=‸0))":           "gamma of rbf cannot be 0",
		"svc(kernel=poly(degree=‸0))":         "cannot be 0",
		"svr(epsilon=‸1e-999)":                "out of range",
		"svc(c=‸1e999)":                       "out of range",
		"svc(c=‸-2147483648)":                 "out of range",
		"svc(c=‸nan)":                         "takes a number",
		"svc(c=‸[1, 10])":                     "to search, write {a, b}",
		"svc(c=1,‸5)":                         "needs a name too",
		"svc(1, ‸C=2)":                        "has c twice",
		"svc(kernel=‸-1*rbf)":                 "must be above 0",
		"svc(kernel=rbf^2^‸3)":                "needs parentheses",
		"svc(kernel=rbf + ‸svc)":              "is a model, not a kernel",
		"‸svc + svr":                          "combine kernels",
		"svc(kernel=rbf(on=a, ‸on=b))":        "on=[a, b]",
		"svc(kernel=rbf^‸2.5)":                "a whole number",
		"ica(seed=‸auto) | svc":               "no range for seed",
		"svc(kernel=‸auto)":                   "list them as {a, b}",
		"svc(class_weight=‸2)":                "balanced or [class=weight",
		"svc(class_weight=[‸1, 5])":           "has no name",
		"svc(class_weight=[1=2, ‸+1=3])":      "twice",
		"svc(class_weight={0‸: 1})":           "[a=1, b=2]",
		"svc(class_weight={‸a=1})":            "[a=1, b=2]",
		"tfidf(on=[‸a=1]) | svc":              "without names",
		"search(svc, metric=‸logloos)":        "did you mean log_loss?",
		"‸auto":                               "give no spec",
		"‸rbf":                                "svc(kernel=rbf)",
		"‸standardize":                        "standardize | svc",
		"‸svc | standardize":                  "a model comes last",
		"svc(kernel=‸raw | rbf)":              "joins steps to a model",
		"svc(c=‸{})":                          "nothing to search",
		"svc(c=1‸":                            `expected "," or ")", but the spec ends`,
		"svc(c=1 ‸kernel=rbf)":                `expected "," or ")"`,
		"svc(c=‸)":                            "expected a name or a value",
		"svc‸)":                               "expected the end",
		"raw |‸":                              "ends here",
		`tfidf(on=‸"é) | svc`:                 "never closed",
		"tfidf(on=é) |\t‸svk":                 "did you mean svc?",
		strings.Repeat("raw | ", 30) + "‸svk": "did you mean svc?",
	} {
		text := strings.Replace(marked, "‸", "", 1)
		_, err := spec.Parse(text)
		mistake, ok := errors.AsType[*spec.Error](err)
		if !ok || !errors.Is(err, data.ErrInvalid) || !strings.Contains(mistake.Message, want) || mistake.Offset != strings.Index(marked, "‸") {
			t.Errorf("%s: want %q, got %v", marked, want, err)
			continue
		}
		lines := strings.Split(err.Error(), "\n")
		if shown := string([]rune(lines[1])[len(lines[2])-1:]); shown != text[mistake.Offset:] {
			t.Errorf("%s: the caret points at %q", marked, shown)
		}
	}
}

func TestLimitsAreRefusedAndRealUseIsBelowThem(t *testing.T) {
	const ten = "{1,2,3,4,5,6,7,8,9,10}"
	grid := func(c string) string {
		return "svc(c=" + c + ", tol=" + ten + ", kernel=poly(" + ten + "," + ten + "))"
	}
	for text, want := range map[string]string{
		strings.Repeat("ovr(", 100):                                   "nested more than 50",
		strings.Repeat(" ", 5<<20):                                    "longer than 4 MiB",
		grid("{11," + ten + "}"):                                      "11000 candidates",
		strings.Repeat("{raw,ica}|", 2000) + "svc":                    "candidates",
		"tfidf(on=[" + strings.Repeat("a,", 1000) + "])|" + grid(ten): "values in all",
	} {
		if _, err := spec.Parse(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	largest := parse(t, grid(ten))
	if text := spec.Format(largest); len(largest.(tune.Search).Candidates) != spec.MaxCandidates || len(text) > 200 {
		t.Errorf("the largest grid is written %.300s", text)
	}
}

func TestASeedFillsOnlyThoseLeftOut(t *testing.T) {
	e, err := spec.ParseSeeded("ica | ica(seed=0) | ica(seed=2) | calibrate(svc(c=auto))", 7)
	const want = "search(ica(seed=7) | ica | ica(seed=2) | calibrate(svc(c=auto), seed=7), seed=7)"
	if err != nil || spec.Format(e) != want {
		t.Errorf("got %s, %v", spec.Format(e), err)
	}
}

func TestAKernelParsesAlone(t *testing.T) {
	k, err := spec.ParseKernel("RBF(0.5)")
	if err != nil || k != (kernel.RBF{Gamma: 0.5}) || spec.FormatKernel(k) != "rbf(gamma=0.5)" {
		t.Errorf("got %v, %v", k, err)
	}
	for _, text := range []string{"rbf(auto)", "{rbf, linear}", "svc"} {
		if _, err := spec.ParseKernel(text); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
