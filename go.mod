module github.com/kernfit/kernfit

go 1.26

require gonum.org/v1/gonum v0.18.0
