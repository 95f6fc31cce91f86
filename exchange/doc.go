// Package exchange carries models to and from other tools. It imports those of
// LIBSVM and scikit-learn, and exports to LIBSVM and ONNX.
//
// An imported model is made of the same parts as a fitted one, so it can be
// saved, served, reduced and exported. An export that could not give the model's
// predictions fails with an error that names the part at fault.
package exchange
