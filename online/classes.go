package online

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/multiclass"
)

// classesOf lists the classes of d as they first come.
func classesOf(d *data.Set) (classes []string, err error) {
	const manyClasses = 20
	names, class := d.Target.Classes()
	fractional := slices.ContainsFunc(names, isFraction)
	if len(names) > multiclass.MaxClasses || fractional && len(names) > manyClasses {
		return nil, data.Invalid("the target has %d different values, which are too many to be classes; to predict a number, use norma(loss=%s)", len(names), Squared)
	}
	seen := make([]bool, len(names))
	for _, c := range class {
		if !seen[c] {
			seen[c], classes = true, append(classes, names[c])
		}
	}
	return classes, nil
}

func isFraction(label string) bool {
	y, err := strconv.ParseFloat(label, 64)
	return err == nil && y != math.Trunc(y)
}

// outputOf returns the output of row i's class, which it adds if it is new.
func (m *machine) outputOf(d *data.Set, i int) (int, error) {
	label := d.Target.Label(i)
	if c, known := m.output[label]; known {
		return c, nil
	}
	label = strings.Clone(label) // or it would keep its whole batch alive
	if len(m.Classes) == multiclass.MaxClasses {
		return 0, data.Invalid("%s: class %.40q is one more than the limit of %d", d.Place(i), label, multiclass.MaxClasses)
	}
	m.output[label] = len(m.Classes)
	m.Classes, m.Coefficients = append(m.Classes, label), append(m.Coefficients, make([]float64, len(m.Coefficients[0])))
	m.Bias, m.outputs, m.steps = append(m.Bias, 0), append(m.outputs, 0), append(m.steps, 0)
	m.findFirst()
	return len(m.Classes) - 1, nil
}

func (m *machine) findFirst() {
	if len(m.Classes) == 2 {
		m.first = m.sortedClasses()[0]
	}
}

func (m *machine) sortedClasses() []string {
	classes := slices.Clone(m.Classes)
	data.SortClasses(classes)
	return classes
}
