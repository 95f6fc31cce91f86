package kernfit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
)

type Fruit struct {
	Grams float64
	Skin  string
	Kind  string
}

func basket() *data.Set {
	var fruit []Fruit
	for i := range 20 {
		fruit = append(fruit, Fruit{150 + 3*float64(i), "smooth", "apple"}, Fruit{100 + 3*float64(i), "rough", "lemon"})
	}
	d, err := data.FromStructs(fruit, "Kind")
	if err != nil {
		log.Fatal(err)
	}
	return d
}

// Fit a classifier to structs with no spec, and ask it about a new one.
func Example() {
	ctx := context.Background()
	m, err := kernfit.Fit(ctx, "", basket())
	if err != nil {
		log.Fatal(err)
	}
	unknown, err := data.FromStructs([]Fruit{{Grams: 120, Skin: "rough"}}, "")
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(ctx, unknown)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Label(0), p.Probabilities[p.Class[0]] > 0.9)
	// Output: lemon true
}

func ExampleSpec() {
	m, err := kernfit.Fit(context.Background(), "standardize | svc(c={1, 10}, kernel=linear)", basket())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernfit.Spec(m))
	// Output: standardize | svc(c=1, kernel=linear)
}

func ExampleLoad() {
	m, err := kernfit.Fit(context.Background(), "svc", basket())
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "kernfit")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "fruit.kf")
	if err := kernfit.Save(path, m); err != nil {
		log.Fatal(err)
	}
	loaded, err := kernfit.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Summary().Classes, os.RemoveAll(dir))
	// Output: [apple lemon] <nil>
}
