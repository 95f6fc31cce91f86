package metrics

import "slices"

// A Confusion counts rows, by weight, for each true and each predicted class.
type Confusion struct {
	// Classes lists the model's classes, then the true classes that it never saw.
	Classes []string `json:"classes"`
	// Counts has a row for each of Classes, as the true class, and a column for each of the model's.
	Counts [][]float64 `json:"counts"`

	actual, predicted, right []float64 // for each of Classes
}

func (s *sample) tally() {
	c := &Confusion{}
	c.Classes, s.class = TrueClasses(s.p.Classes, s.truth.Target)
	n := len(c.Classes)
	c.actual, c.predicted, c.right = make([]float64, n), make([]float64, n), make([]float64, n)
	for range n {
		c.Counts = append(c.Counts, make([]float64, len(s.p.Classes)))
	}
	for _, i := range s.rows {
		actual, predicted, w := s.class[i], s.p.Class[i], s.truth.Weight(i)
		c.Counts[actual][predicted] += w
		c.actual[actual] += w
		c.predicted[predicted] += w
		if actual == predicted {
			c.right[actual] += w
		}
	}
	s.confusion = c
}

// Unseen returns the true classes that the model never saw.
func (c *Confusion) Unseen() []string { return c.Classes[len(c.Counts[0]):] }

// Commonest returns the true class of the largest weight, which the baseline always answers.
func (c *Confusion) Commonest() string { return c.Classes[c.commonest()] }

func (c *Confusion) commonest() int { return slices.Index(c.actual, slices.Max(c.actual)) }

func (c *Confusion) precision(k int) float64 { return c.right[k] / c.predicted[k] }
func (c *Confusion) recall(k int) float64    { return c.right[k] / c.actual[k] }
func (c *Confusion) f1(k int) float64        { return 2 * c.right[k] / (c.actual[k] + c.predicted[k]) }

func accuracy(s *sample) (value, baseline float64) {
	return s.share(func(i int) bool { return s.class[i] == s.p.Class[i] }), slices.Max(s.confusion.actual) / s.total
}

func balancedAccuracy(s *sample) (value, baseline float64) {
	c, trivial := s.confusion, s.trivialConfusion()
	return definedMean(len(c.Classes), c.recall), definedMean(len(c.Classes), trivial.recall)
}

func f1(s *sample) (value, baseline float64) {
	return s.overClasses(s.confusion.f1), s.overClasses(s.trivialConfusion().f1)
}

// trivialConfusion returns the totals of a model that always answers the commonest class.
func (s *sample) trivialConfusion() *Confusion {
	actual, k := s.confusion.actual, s.confusion.commonest()
	c := &Confusion{actual: actual, predicted: make([]float64, len(actual)), right: make([]float64, len(actual))}
	c.predicted[k], c.right[k] = s.total, actual[k]
	return c
}
