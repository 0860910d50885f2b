package show

import (
	"net/url"
	"os"
	"path/filepath"
)

// FileLink returns the address of a file, for a page in the folder from. It is empty if there is no such file.
func FileLink(from, file string) string {
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return RelativeLink(from, file)
}

// RelativeLink is FileLink for a file that may not exist yet.
func RelativeLink(from, file string) string {
	from, _ = filepath.Abs(from)
	file, _ = filepath.Abs(file)
	relative, _ := filepath.Rel(from, file) // two absolute paths always have one
	return (&url.URL{Path: relative}).String()
}

// PageLink is fileLink for the page of the run in dir, which is empty for a run that has no folder.
func PageLink(from, dir string) string {
	if dir == "" {
		return ""
	}
	return FileLink(from, filepath.Join(dir, PageFile))
}

// Link is one on a page.
type Link struct{ Name, Address string }

// PageFile is the name of the report in a run's folder.
const PageFile = "report.html"
