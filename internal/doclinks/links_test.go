// Package doclinks has no code. Its tests keep the manual's links, and the
// source's references to the manual, pointing at pages and headings that exist.
package doclinks

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	pageName    = regexp.MustCompile(`\bdocs/[a-z/-]+\.md(#[a-z0-9-]+)?`)
)

// The frozen folders were written by earlier releases, and name those releases' pages.
var skipped = []string{".git", "dist", "runs", "internal/compat/testdata", "workflows/testdata", "internal/doclinks"}

var sourceExtensions = []string{".go", ".py", ".sh", ".yaml", ".yml"}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, broken := range brokenLinks(t, os.DirFS("../..")) {
		t.Error(broken)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	got := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#what-held-means) [b](docs/b.md) [c](https://example.com/c)")},
		"docs/a.md": {Data: []byte("# What `held` means\n[up](../main.go) [here](#comment)\n```sh\n# comment\n```\n")},
		"main.go":   {Data: []byte("// See docs/a.md, and docs/a.md#gone.")},
	})
	want := []string{"README.md: docs/b.md", "docs/a.md: #comment", "main.go: docs/a.md#gone"}
	if !slices.Equal(got, want) {
		t.Errorf("broken links are %q; want %q", got, want)
	}
}

// brokenLinks lists each relative link in a page, and each page named in a
// source file, whose file or heading does not exist.
func brokenLinks(t *testing.T, root fs.FS) (broken []string) {
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(skipped, name) {
			return skipFolder(root, name)
		}
		var targets []string
		from := name
		switch extension := path.Ext(name); {
		case extension == ".md":
			for _, match := range link.FindAllStringSubmatch(prose(t, root, name), -1) {
				targets = append(targets, match[1])
			}
		case slices.Contains(sourceExtensions, extension):
			targets, from = pageName.FindAllString(prose(t, root, name), -1), "README.md"
		}
		for _, target := range targets {
			if !strings.Contains(target, "://") && !exists(t, root, from, target) {
				broken = append(broken, name+": "+target)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

// skipFolder skips name alone. In a worktree .git is a file, for which
// fs.SkipDir would skip the rest of the repository.
func skipFolder(root fs.FS, name string) error {
	info, err := fs.Stat(root, name)
	if err == nil && info.IsDir() {
		return fs.SkipDir
	}
	return err
}

// exists reports whether a link in the page from leads to a file and, if it has
// an anchor, to a heading. Anchors are made from headings as GitHub makes them.
func exists(t *testing.T, root fs.FS, from, target string) bool {
	relative, anchor, _ := strings.Cut(target, "#")
	file := from
	if relative != "" {
		file = path.Join(path.Dir(from), relative)
	}
	if _, err := fs.Stat(root, file); err != nil {
		return false
	}
	return anchor == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, root, file), -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

// prose returns a file's text without its fenced code blocks.
func prose(t *testing.T, root fs.FS, name string) string {
	text, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}
