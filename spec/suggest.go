package spec

import (
	"slices"
	"strings"
)

// synonyms maps what scikit-learn and LIBSVM call a thing, folded, to the names it may have here.
var synonyms = map[string][]string{
	"svm": {"svc"}, "csvc": {"svc"}, "epsilonsvr": {"svr"}, "oneclasssvm": {"oneclass"},
	"kernelridge": {"ridge"}, "logisticregression": {"logistic"}, "huberregressor": {"huber"}, "nearestcentroid": {"centroid"},
	"alpha": {"lambda"}, "fitintercept": {"intercept"},
	"onevsrest": {"ovr"}, "onevsrestclassifier": {"ovr"}, "calibratedclassifiercv": {"calibrate"},
	"gridsearchcv": {"search"}, "standardscaler": {"standardize"}, "minmaxscaler": {"range"},
	"pca": {"whiten"}, "fastica": {"ica"}, "tfidfvectorizer": {"tfidf"}, "passthrough": {"raw"},
	"gaussian": {"rbf"}, "radial": {"rbf"}, "sigmoid": {"tanh"}, "polynomial": {"poly"}, "laplacian": {"laplace"},
	"coef0": {"offset"}, "cost": {"c"}, "sigma": {"length"}, "lengthscale": {"length"}, "eps": {"epsilon", "tol"},
	"tolerance": {"tol"}, "randomstate": {"seed"}, "cv": {"folds"}, "scoring": {"metric"}, "ncomponents": {"components"},
}

// idioms holds what they have a name for, and a spec says in another way.
var idioms = map[string]string{
	"linearsvc":             "write svc(kernel=linear)",
	"linearregression":      "write ridge(lambda=0, kernel=linear)",
	"linearsvr":             "write svr(kernel=linear)",
	"probability":           "for probabilities, write calibrate(svc)",
	"decisionfunctionshape": "one-vs-one is the default, and ovr(svc) is one-vs-rest",
	"cachesize":             "memory is set by --memory, or by job.WithMemory in Go",
	"scale":                 "leave the value out for a default that follows the scale of the data",
	"none":                  "leave the value out for the default",
}

// fold drops the differences between names that are forgiven: letter case, "_" and "-".
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// suggest returns advice for someone who wrote a name that is not among the valid ones.
func suggest(written string, valid []string) string {
	written = fold(written)
	for _, name := range synonyms[written] {
		if slices.Contains(valid, name) {
			return "here it is called " + name
		}
	}
	if idiom, ok := idioms[written]; ok {
		return idiom
	}
	nearest, least := "", 2+len(written)/3
	for _, name := range valid {
		if d := editDistance(written, fold(name)); d < least && d < max(len(written), len(name)) {
			nearest, least = name, d
		}
	}
	if nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "choose from " + list(valid)
}

func list(names []string) string { return strings.Join(names, ", ") }

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b string) int {
	var older, old []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = old[j-1]
			default:
				row[j] = 1 + min(old[j-1], old[j], row[j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					row[j] = min(row[j], 1+older[j-2])
				}
			}
		}
		older, old = old, row
	}
	return old[len(b)]
}
