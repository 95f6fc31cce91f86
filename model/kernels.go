package model

import "github.com/kernfit/kernfit/kernel"

// The kernels are named here because their package lies below this one.
func init() {
	Define("linear", kernel.Linear{}, "x·y")
	Define("rbf", kernel.RBF{}, "exp(−gamma·‖x−y‖²), where gamma = 1/(2·length²)")
	Define("poly", kernel.Poly{}, "(gamma·x·y + offset)^degree")
	Define("laplace", kernel.Laplace{}, "exp(−‖x−y‖/length)")
	Define("tanh", kernel.Tanh{}, "tanh(gamma·x·y + offset)")
	Define("ard", kernel.ARD{}, "rbf, or another kernel, with a length for each column")
	Define("periodic", kernel.Periodic{}, "exp(−2·Σ sin²(π(xⱼ−yⱼ)/period)/length²)")
	Define("matern", kernel.Matern{}, "like rbf, for functions that have only ⌈nu⌉−1 derivatives")
	Define("rq", kernel.RationalQuadratic{}, "(1 + ‖x−y‖²/(2·alpha·length²))^−alpha")
	Define("sinc", kernel.Sinc{}, "Π sinc((xⱼ−yⱼ)/length), for band-limited functions")
	Define("box", kernel.Box{}, "1 where ‖x−y‖ ≤ length, else 0")
	Define("infpoly", kernel.InfPoly{}, "1/(1 − gamma·x·y)")
	Define("chi2", kernel.Chi2{}, "exp(−gamma·Σ (xⱼ−yⱼ)²/(xⱼ+yⱼ)), for histograms")
	Define("spectrum", kernel.Spectrum{}, "the pairs of equal substrings of k characters")
	Define("subsequence", kernel.Subsequence{}, "the pairs of equal subsequences of k characters, less for each gap")
	Define("bilinear", kernel.Bilinear{}, "xᵀ·m·y")
	Define("fisher", kernel.Fisher{}, "the Fisher kernel of a fitted Gaussian mixture")
	Define("integral", kernel.Integral{}, "Σ κ(x,z)·κ(y,z) over some points z")
	Define("const", kernel.Const{}, "1")
	Define("white", kernel.White{}, "1 between a training row and itself, else 0")
	Define("exp", kernel.Exponential{}, "the exponential of a kernel")
	Define("normalize", kernel.Normalized{}, "k(x,y)/√(k(x,x)·k(y,y))")
	Define("on", kernel.On{}, "a kernel on some of the columns, as on= gives")
	Define("precomputed", kernel.Precomputed{}, "the data is the kernel matrix")
	Define("clip", kernel.Clip{}, "a kernel on rows that are shortened to a greatest length")
	Define("untie", kernel.Untie{}, "a kernel that also sees how far columns stray from those that they follow")
	Define("rescale", kernel.Rescale{}, "a kernel on columns that are freed of their units")

	Register("explicit", kernel.Explicit{})
	Register("kernel.mixture", kernel.Mixture{})
	Register("sum", kernel.Sum{})
	Register("product", kernel.Product{})
	Register("scaled", kernel.Scaled{})
	Register("raised", kernel.Raised{})
}
