package spec

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/tune"
)

// randomize fills v from the definitions, so that every later name is covered too.
func randomize(r *rand.Rand, v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == reflect.Interface:
		names := namesFor(v.Type())
		e, _ := lookUp(names[r.IntN(len(names))], v.Type())
		settings := reflect.New(e.Type).Elem()
		randomize(r, settings, depth+1)
		for _, f := range parameters(settings.Type()) {
			if words := wordsFor(e.Name, f.Key); words != nil && !f.In(settings).IsZero() {
				f.In(settings).SetString(pick(r, words...))
			}
		}
		v.Set(settings)
		if inner, ok := settings.Interface().(model.Estimator); ok && r.IntN(3) == 0 {
			p := pipeline.Pipeline{Estimator: inner, Steps: make([]prep.Step, 1)}
			randomize(r, reflect.ValueOf(p.Steps).Index(0), depth)
			v.Set(reflect.ValueOf(p))
		}
	case kind == reflect.Struct:
		for _, f := range parameters(v.Type()) {
			if depth < 4 && r.IntN(2) == 0 {
				randomize(r, f.In(v), depth)
			}
		}
	case kind == reflect.Pointer:
		if v.Set(reflect.New(v.Type().Elem())); r.IntN(2) == 0 {
			randomize(r, v.Elem(), depth)
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1+r.IntN(3), 3))
		for k := range v.Len() {
			randomize(r, v.Index(k), depth)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range 2 {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			randomize(r, key, depth)
			randomize(r, value, depth)
			v.SetMapIndex(key, value)
		}
	case kind == reflect.String:
		v.SetString(pick(r, "a", "a b", "AUTO", "balanced", "1", "+1", "1.0", "1e", "inf", "nan", `"'\`, "é", "\xff", "a|b", "\n", "<=50K"))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanFloat():
		v.SetFloat(pick(r, math.Inf(1), math.Inf(-1), 5e-324, math.MaxFloat64, 1e21, r.Float64(), r.NormFloat64()*math.Pow(10, 40*r.Float64()-20)))
	case v.CanInt():
		v.SetInt(pick(r, 1, -3, int64(r.Int())))
	default:
		v.SetUint(r.Uint64())
	}
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func survives(t *testing.T, want model.Estimator) {
	t.Helper()
	text := Format(want)
	if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s\nreads back as\n%s\n%v", text, Format(got), err)
	}
}

func TestAnySettingsSurviveFormatAndParse(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var e model.Estimator
		randomize(r, reflect.ValueOf(&e).Elem(), 0)
		survives(t, encoding(e))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{raw, tfidf(on=['a b', c], words=0) | ica} | ovr(svc(c={1e+3, auto}, class_weight=[balanced, +1=2, "x"=inf]))`)
	f.Add("search(calibrate(search({svr(epsilon=-0), nusvr(kernel=rescale(poly(2)))})), metric=mae, folds={2, 3})")
	f.Add("svc(kernel=2*(rbf(on=[a, b]) + 3)*on(rq + linear, c)^{2, auto} + exp(0.5*(2*white)))")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text)
		if err != nil {
			if !errors.Is(err, data.ErrInvalid) || strings.Count(err.Error(), "\n") != 2 {
				t.Fatal(err)
			}
			return
		}
		if search, ok := e.(tune.Search); !ok || len(search.Candidates) < 100 {
			survives(t, e)
		}
	})
}
