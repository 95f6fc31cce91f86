package metrics

import "math"

// leastProbability keeps the loss of a sure mistake finite, at about 36. It is scikit-learn's bound too.
const leastProbability = 0x1p-52

// probability returns what row i gives class k, which is 0 for a class that the model never saw.
func (s *sample) probability(i, k int) float64 {
	if n := len(s.p.Classes); k < n {
		return s.p.Probabilities[i*n+k]
	}
	return 0
}

func logLoss(s *sample) (value, baseline float64) {
	for _, weight := range s.confusion.actual {
		if weight > 0 {
			baseline += weight / s.total * math.Log(s.total/weight)
		}
	}
	return s.mean(func(i int) float64 {
		return -math.Log(max(s.probability(i, s.class[i]), leastProbability))
	}), baseline
}

func brier(s *sample) (value, baseline float64) {
	value = s.mean(func(i int) float64 {
		missed := 1 - s.probability(i, s.class[i])
		sum := missed * missed
		for k := range s.p.Classes {
			if p := s.probability(i, k); k != s.class[i] {
				sum += p * p
			}
		}
		return sum
	})
	for _, weight := range s.confusion.actual {
		baseline += weight / s.total * (1 - weight/s.total)
	}
	if len(s.p.Classes) == 2 {
		return value / 2, baseline / 2
	}
	return value, baseline
}
