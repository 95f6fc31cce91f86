package kernfit_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/kernfit/kernfit"

// layers lists the packages from the bottom up. Each imports only from earlier
// rows. A name that ends in / stands for all the packages under it.
var layers = []string{
	"internal/par internal/device",
	"internal/simd internal/atomicfile internal/fields internal/decimal internal/rawjson internal/onnx internal/words internal/browsertest internal/pagetest internal/s3test job",
	"data internal/chart internal/linalg",
	"kernel internal/lines",
	"gram",
	"model qp",
	"task",
	"shard",
	"prep metrics folds kerneltest modeltest mercer",
	"multiclass calibrate",
	"svm gp risk online smooth internal/outputs",
	"pipeline tune reduce",
	"auto stream",
	"spec libsvm",
	".",
	"table exchange internal/account internal/records",
	"internal/dropin report serve cluster cuda",
	"internal/cli",
	"internal/remote command",
	"cmd/ bench/ examples/",
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(row string) bool {
		return slices.ContainsFunc(strings.Fields(row), func(name string) bool {
			return name == pkg || strings.HasSuffix(name, "/") && strings.HasPrefix(pkg+"/", name)
		})
	})
}

// imports returns what each package of the module imports outside its tests. The module's own are named by folder.
func imports(t *testing.T) (own, foreign map[string][]string) {
	t.Helper()
	own, foreign = map[string][]string{}, map[string][]string{}
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		_, noModule := os.Stat(filepath.Join(dir, "go.mod"))
		if dir != "." && (noModule == nil || entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")) {
			return fs.SkipDir
		}
		pkg, err := build.ImportDir(dir, 0)
		if len(pkg.GoFiles) == 0 {
			return nil
		}
		dir = filepath.ToSlash(dir)
		own[dir] = nil
		for _, path := range pkg.Imports {
			if rest, ours := strings.CutPrefix(path, module); ours {
				own[dir] = append(own[dir], filepath.ToSlash(filepath.Clean("."+rest)))
			} else {
				foreign[dir] = append(foreign[dir], path)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return own, foreign
}

func TestPackagesImportOnlyFromEarlierLayers(t *testing.T) {
	own, _ := imports(t)
	for pkg, imported := range own {
		if layerOf(pkg) < 0 {
			t.Errorf("%s has no place in the layers", pkg)
			continue
		}
		for _, other := range imported {
			if layerOf(other) >= layerOf(pkg) {
				t.Errorf("%s imports %s, which is not in an earlier layer", pkg, other)
			}
		}
	}
}

// Temporal and the clouds' libraries would double the size of kernfit, and slow its start.
func TestOnlyKernfitClusterLinksTheCluster(t *testing.T) {
	own, _ := imports(t)
	for pkg, imported := range own {
		if slices.Contains(imported, "cluster") && pkg != "internal/remote" || slices.Contains(imported, "internal/remote") && pkg != "cmd/kernfit-cluster" {
			t.Errorf("%s links the cluster", pkg)
		}
	}
}

// The method families are what services embed, so they must not bring in heavy modules.
func TestMethodsCompileOnlyTheStandardLibraryGonumAndX(t *testing.T) {
	own, foreign := imports(t)
	reached := strings.Fields(layers[layerOf("svm")])
	for k := 0; k < len(reached); k++ {
		pkg := reached[k]
		for _, path := range foreign[pkg] {
			host, _, _ := strings.Cut(path, "/")
			standard := !strings.Contains(host, ".") && path != "C"
			if !standard && !strings.HasPrefix(path, "gonum.org/v1/gonum/") && !strings.HasPrefix(path, "golang.org/x/") {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
		for _, other := range own[pkg] {
			if !slices.Contains(reached, other) {
				reached = append(reached, other)
			}
		}
	}
	if !slices.Contains(reached, "data") {
		t.Errorf("the walk reached only %v", reached)
	}
}
