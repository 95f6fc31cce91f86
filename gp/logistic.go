package gp

import "math"

// logisticMixture writes the logistic distribution as a mixture of centred normal
// ones. A least-squares fit gave these, and its distribution function is within 2.3e-6.
var logisticMixture = [...]struct{ share, variance float64 }{
	{0.058003839172, 0.841338918726},
	{0.308299252006, 1.630708742859},
	{0.392719459065, 3.060191812903},
	{0.199885055647, 5.590053394623},
	{0.039368897381, 9.886956991963},
	{0.001723496729, 17.358510137192},
}

// expectLogistic returns the means of log(1 + eᶠ) and of its derivatives σ(f) and σ′(f), for a
// normal f. The mixture gives each in closed form, however large the variance, where quadrature would fail.
func expectLogistic(mean, variance float64) (softplus, sigmoid, density float64) {
	for _, part := range logisticMixture {
		sd := math.Sqrt(variance + part.variance)
		z := mean / sd
		below, height := math.Erfc(-z/math.Sqrt2)/2, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		softplus += part.share * (mean*below + sd*height)
		sigmoid += part.share * below
		density += part.share * height / sd
	}
	return softplus, sigmoid, density
}

// chance returns the mean of σ(f), and is never 0.
func chance(mean, variance float64) float64 {
	_, p, _ := expectLogistic(mean, variance)
	return max(p, 1e-300)
}

func sigmoid(f float64) float64 { return 1 / (1 + math.Exp(-f)) }

func softplus(f float64) float64 { return max(f, 0) + math.Log1p(math.Exp(-math.Abs(f))) }
