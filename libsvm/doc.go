// Package libsvm reads and writes the files of LIBSVM: rows of data, models,
// and the range files of svm-scale. A [Model] that it loads predicts what
// LIBSVM would. Numbers are written as the shortest text that reads back exactly.
package libsvm
