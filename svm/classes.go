package svm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/qp"
)

// rest stands, in a pair of classes, for all but the other one.
const rest = -1

// A classification holds the classes of the training rows.
type classification struct {
	classes []string
	class   []int     // of each row
	members [][]int32 // the rows of each class
	// pairs has the negative and the positive class of each machine.
	pairs     [][2]int
	oneVsRest bool
	// absent lists classes that may be named although these rows, being one fold, may lack them.
	absent []string
}

func newClassification(d *data.Set, oneVsRest bool) (c classification, err error) {
	if c.classes, c.class, err = multiclass.Classes(d); err != nil {
		return c, err
	}
	c.members, c.oneVsRest = make([][]int32, len(c.classes)), oneVsRest
	for i, class := range c.class {
		c.members[class] = append(c.members[class], int32(i))
	}
	if !oneVsRest || len(c.classes) == 2 {
		c.pairs = multiclass.Pairs(len(c.classes))
		return c, nil
	}
	for class := range c.classes {
		c.pairs = append(c.pairs, [2]int{rest, class})
	}
	return c, nil
}

func (c *classification) describe(pair [2]int) string {
	if pair[0] == rest {
		return fmt.Sprintf("class %s against the rest", c.classes[pair[1]])
	}
	return fmt.Sprintf("classes %s and %s", c.classes[pair[0]], c.classes[pair[1]])
}

// sides returns the rows of a machine's two classes.
func (c *classification) sides(k int) (negative, positive []int32) {
	pair := c.pairs[k]
	if pair[0] != rest {
		return c.members[pair[0]], c.members[pair[1]]
	}
	return slices.Concat(slices.Concat(c.members[:pair[1]]...), slices.Concat(c.members[pair[1]+1:]...)), c.members[pair[1]]
}

// order lists the machines, largest first, so that no thread is left with a long one at the end.
func (c *classification) order(machines int) []int32 {
	order := data.Positions[int32](0, machines)
	if len(c.pairs) > 1 && !c.oneVsRest {
		size := func(k int32) int { return len(c.members[c.pairs[k][0]]) + len(c.members[c.pairs[k][1]]) }
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(size(b), size(a)) })
	}
	return order
}

// asFitted returns the estimator that a user would fit to get these pairs.
func (c *classification) asFitted(settings model.Estimator) model.Estimator {
	if c.oneVsRest {
		return multiclass.OneVsRest{Base: settings}
	}
	return settings
}

// classify plans a machine for each pair, by completing its [classification.problem].
func (c *classification) classify(settings model.Estimator, complete func(p qp.Problem) machine) *plan {
	return &plan{
		settings: c.asFitted(settings), machines: len(c.pairs),
		build: func(k int, spare qp.Problem) machine { return complete(c.problem(k, spare)) },
		wrap: func(m Machines) model.Model {
			return &Classifier{Machines: m, Classes: c.classes, OneVsRest: c.pairs[0][0] == rest}
		},
	}
}

// problem returns machine k's rows, the negative ones before Split, with targets and bounds of 0.
func (c *classification) problem(k int, spare qp.Problem) qp.Problem {
	negative, positive := c.sides(k)
	rows := append(append(spare.Rows[:0], negative...), positive...)
	p := problemIn(append(spare.Target[:0], make([]float64, 3*len(rows))...), rows)
	p.Split = len(negative)
	return p
}

// bound keeps the coefficients of negative rows in [−c·weight, 0] and those of positive rows in [0, c·weight].
func bound(p *qp.Problem, c float64, weights []float64) {
	for v, i := range p.Rows {
		if v < p.Split {
			p.Lower[v] = -c * weights[i]
		} else {
			p.Upper[v] = c * weights[i]
		}
	}
}

// machinesPerRow is how many machines make use of one stored kernel entry. A
// support row mostly serves only the two or three pairs with its nearest classes.
func machinesPerRow(classes int) int { return min(max(1, classes-1), 2) }
