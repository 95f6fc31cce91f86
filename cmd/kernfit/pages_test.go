package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/pagetest"
)

const (
	repository = "../.."
	// testedMark is the line with which the README or a page under docs/ opts in to [pagetest.Run].
	testedMark = "<!-- The commands on this page are tested. -->"
)

func TestPages(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the pages need bash")
	}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(repository, pattern))
		for _, path := range paths {
			page, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if strings.Contains(string(page), testedMark) {
				t.Run(filepath.Base(path), func(t *testing.T) {
					t.Parallel()
					pagetest.Run(t, repository, string(page))
				})
			}
		}
	}
}
