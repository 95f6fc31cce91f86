package cli_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/kernfit/kernfit/internal/cli"
)

func ExampleRun() {
	rows := strings.NewReader("x,y\n1,low\n2,low\n8,high\n9,high\n")
	args := []string{"kernfit", "fit", "-", "-m", "svc(kernel=liner)"}
	fmt.Println("status", cli.Run(context.Background(), args, rows, os.Stdout, os.Stdout))
	// Output:
	// kernfit: spec, position 12: unknown kernel "liner"; did you mean linear?
	//   svc(kernel=liner)
	//              ^
	// status 2
}
