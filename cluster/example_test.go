package cluster_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/kernfit/kernfit/cluster"
)

func ExampleFiles() {
	folder, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(folder) }()
	for _, name := range []string{"part-1.csv", "part-2.csv", "_SUCCESS"} {
		_ = os.WriteFile(filepath.Join(folder, name), []byte("x,y\n1,2\n"), 0o600)
	}

	files, many, err := cluster.Files(context.Background(), "file:///"+filepath.ToSlash(folder), "store")
	for _, f := range files {
		fmt.Println(path.Base(f.Name), f.Size)
	}
	fmt.Println(many, err)
	// Output:
	// part-1.csv 8
	// part-2.csv 8
	// true <nil>
}
