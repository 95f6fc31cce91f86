package modeltest

import (
	"fmt"
	"hash/maphash"
	"math"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/model"
)

// An output is a field of a prediction, with its labels and flags as numbers.
type output struct {
	name     string
	values   []float64
	discrete bool
}

// outputsOf finds the fields by reflection, so that no later one goes unchecked.
func outputsOf(p *model.Prediction) []output {
	var outputs []output
	for field, v := range reflect.ValueOf(*p).Fields() {
		o := output{name: field.Name, discrete: true}
		switch cells := v.Interface().(type) {
		case []float64:
			// Votes jump where a pair's score crosses 0.
			o.values, o.discrete = cells, field.Name == "ClassScores" && p.Pairwise != nil
		case []int:
			for _, n := range cells {
				o.values = append(o.values, float64(n))
			}
		case []bool:
			o.values = make([]float64, len(cells))
			for k, set := range cells {
				if set {
					o.values[k] = 1
				}
			}
		default:
			continue
		}
		outputs = append(outputs, o)
	}
	return outputs
}

// compare reports the first difference between two predictions. Tolerance 0 asks for equal numbers.
func compare(got, want *model.Prediction, tolerance float64) error {
	if got.Rows != want.Rows || !slices.Equal(got.Classes, want.Classes) {
		return fmt.Errorf("%d rows and classes %q became %d rows and classes %q", want.Rows, want.Classes, got.Rows, got.Classes)
	}
	wanted := outputsOf(want)
	for k, o := range outputsOf(got) {
		if err := wanted[k].compare(o.values, want.Rows, tolerance); err != nil {
			return err
		}
	}
	return nil
}

func (o output) compare(got []float64, rows int, tolerance float64) error {
	if len(got) != len(o.values) {
		return fmt.Errorf("%s had %d values, and now has %d", o.name, len(o.values), len(got))
	}
	if len(got) == 0 {
		return nil
	}
	const closeCalls = 0.1 // the share of labels that a change within the tolerance may tip
	slack, spared := tolerance*(slices.Max(o.values)-slices.Min(o.values)), 0
	if o.discrete && tolerance > 0 {
		spared = int(closeCalls * float64(len(got)))
	}
	for k, x := range got {
		if x != o.values[k] && !(math.Abs(x-o.values[k]) <= slack) {
			if spared--; spared < 0 {
				return fmt.Errorf("%s of row %d was %v, and is now %v", o.name, k*rows/len(got)+1, o.values[k], x)
			}
		}
	}
	return nil
}

// fingerprint hashes all that can be reached from the values.
func fingerprint(values ...any) uint64 { return hashValue(reflect.ValueOf(values), 0) }

var hashSeed = maphash.MakeSeed()

func hashValue(v reflect.Value, depth int) (sum uint64) {
	const maxDepth = 30 // ends a cycle of pointers
	add := func(part reflect.Value) {
		sum = maphash.Comparable(hashSeed, [2]uint64{sum, hashValue(part, depth+1)})
	}
	switch kind := v.Kind(); {
	case depth > maxDepth:
	case kind == reflect.Pointer || kind == reflect.Interface:
		add(v.Elem())
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			add(field)
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			add(v.Index(i))
		}
	case kind == reflect.Map:
		for key, value := range v.Seq2() {
			sum += maphash.Comparable(hashSeed, [2]uint64{hashValue(key, depth+1), hashValue(value, depth+1)})
		}
	default:
		return maphash.String(hashSeed, fmt.Sprint(v))
	}
	return sum
}
