package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/pagetest"
	"github.com/kernfit/kernfit/spec"
)

const repository = "../.."

func manual(t *testing.T) (pages []pagetest.Page) {
	for _, pattern := range []string{"*.md", "*/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(repository, pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, pagetest.Page{Path: strings.TrimPrefix(filepath.ToSlash(path), repository+"/"), Text: string(text)})
		}
	}
	return pages
}

// TestPages runs the manual; -v lists the blocks that are skipped. For one page: -run TestPages//docs/svm.md
func TestPages(t *testing.T) {
	needsCluster := func(p pagetest.Page) bool { return p.Path == "docs/cluster.md" } // cmd/kernfit-cluster runs it
	pagetest.Run(t, repository, slices.DeleteFunc(manual(t), needsCluster)...)
}

func TestPagesFenceTheirCode(t *testing.T) {
	indented := regexp.MustCompile(`\n\n {4,}[^ |].*`)
	for _, page := range manual(t) {
		if code := indented.FindString(page.Prose()); code != "" {
			t.Errorf("%s has code that is indented, and so does not run:%s", page.Path, code)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	var (
		link        = regexp.MustCompile(`(?:\]\(|src=")([^:)"#]*)(#[^)]*)?[)"]`)
		heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
		punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
		quotation   = regexp.MustCompile("`[^`]*`")
		anchors     = map[string]bool{}
	)
	for _, page := range manual(t) {
		for _, title := range heading.FindAllStringSubmatch(page.Prose(), -1) {
			name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			anchors[filepath.Join(repository, page.Path)+"#"+name] = true
		}
	}
	for _, page := range manual(t) {
		for _, parts := range link.FindAllStringSubmatch(quotation.ReplaceAllString(page.Prose(), ""), -1) {
			target := filepath.Join(repository, page.Path)
			if parts[1] != "" {
				target = filepath.Join(filepath.Dir(target), parts[1])
			}
			if _, err := os.Stat(target); err != nil || parts[2] != "" && !anchors[target+parts[2]] {
				t.Errorf("%s links to %s%s, which does not exist", page.Path, parts[1], parts[2])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	pages := manual(t)
	readme := pages[slices.IndexFunc(pages, func(p pagetest.Page) bool { return p.Path == "README.md" })]
	for _, page := range pages {
		if strings.HasPrefix(page.Path, "docs/") && !strings.Contains(readme.Text, "]("+page.Path+")") {
			t.Errorf("README.md does not list %s", page.Path)
		}
	}
}

// A spec is a line of a spec block, up to its comment, or quoted text that starts with a name and goes on as a spec does.
func TestQuotedSpecsParse(t *testing.T) {
	var names []string
	for _, name := range spec.Names() {
		names = append(names, name.Name)
	}
	quoted := regexp.MustCompile(`^[{\d.*]*(` + strings.Join(names, "|") + `)(\(| [|+] |\*|, )`)
	for _, page := range manual(t) {
		var specs []string
		for k, text := range strings.Split(strings.ReplaceAll(page.Prose(), `\|`, "|"), "`") {
			if k%2 == 1 && quoted.MatchString(text) && !isOutline(text) {
				specs = append(specs, text)
			}
		}
		for _, b := range page.Blocks() {
			for line := range strings.Lines(b.Code) {
				if text, _, _ := strings.Cut(line, "  "); b.Language == "spec" {
					specs = append(specs, text)
				}
			}
		}
		for _, text := range specs {
			_, asModel := spec.Parse(text)
			_, asKernel := spec.Parse("svc(kernel=" + text + ")")
			_, asSolver := spec.Parse("svc(solver=" + text + ")")
			_, asStep := spec.Parse(text + " | svc")
			if asModel != nil && asKernel != nil && asSolver != nil && asStep != nil {
				t.Errorf("%s: %v", page.Path, asModel)
			}
		}
	}
}

// isOutline reports whether text leaves a gap, or only lists parameters that its name has, as svr(c, epsilon) does.
func isOutline(text string) bool {
	name, list, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	return strings.Contains(text, "…") || slices.ContainsFunc(spec.Names(), func(n spec.Name) bool {
		return n.Name == name && !slices.ContainsFunc(strings.Split(list, ", "), func(word string) bool {
			return !slices.ContainsFunc(n.Parameters, func(p spec.Parameter) bool { return p.Name == word })
		})
	})
}
