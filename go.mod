module github.com/kernfit/kernfit

go 1.26
