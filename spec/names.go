package spec

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/reduce"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/smooth"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

const (
	searchName = "search"
	recipeName = "recipe"
)

// families has a type from each package that defines names. It links them in, and gives the order in which they are listed.
var families = []any{
	svm.SVC{}, risk.Ridge{}, online.NORMA{}, gp.Regression{}, smooth.KDE{},
	multiclass.OneVsRest{}, calibrate.Calibrate{}, reduce.Reduce{}, tune.Search{}, auto.Recipe{},
	prep.Raw{}, kernel.RBF{},
}

// listed returns the definitions by family, and then those of other packages.
func listed() []model.Definition {
	place := func(d model.Definition) uint { // −1, for no family, becomes the largest
		return uint(slices.IndexFunc(families, func(f any) bool { return reflect.TypeOf(f).PkgPath() == d.Type.PkgPath() }))
	}
	return slices.SortedStableFunc(slices.Values(model.Definitions()), func(a, b model.Definition) int { return cmp.Compare(place(a), place(b)) })
}

// wordsFor returns the values of a parameter that takes one of a few words, or else nil.
func wordsFor(owner, key string) []string {
	switch owner + "." + key {
	case searchName + ".metric", recipeName + ".metric":
		return metrics.Names()
	case "norma.loss":
		return online.Losses()
	case "kde.window", "nw.window", "loclinear.window":
		return names(smooth.Windows())
	case "kde.rule", "nw.rule", "loclinear.rule", "conditional.rule":
		return names(smooth.Rules())
	case recipeName + ".task":
		return []string{string(model.Classification), string(model.Regression), string(model.Novelty)}
	}
	return nil
}
