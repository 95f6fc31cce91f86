package command_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/kernfit/kernfit/command"
)

func ExampleRun() {
	rows := strings.NewReader("1 1:0.1\n1 1:0.2\n1 1:0.3\n2 1:0.8\n2 1:0.9\n2 1:1\n")
	status := command.Run(context.Background(), strings.Fields("kernfit svm-train -q -c 100 -v 6 -"), rows, os.Stdout, os.Stderr)
	fmt.Println("status", status)
	// Output:
	// Cross Validation Accuracy = 100%
	// status 0
}
