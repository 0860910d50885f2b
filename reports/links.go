package reports

import (
	"net/url"
	"os"
	"path/filepath"
)

// fileLink returns the address of a file, for a page in the folder from. It is empty if there is no such file.
func fileLink(from, file string) string {
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return relativeLink(from, file)
}

func relativeLink(from, file string) string {
	from, _ = filepath.Abs(from)
	file, _ = filepath.Abs(file)
	relative, _ := filepath.Rel(from, file) // two absolute paths always have one
	return (&url.URL{Path: relative}).String()
}

// pageLink is fileLink for the page of the run in dir, which is empty for a run that has no folder.
func pageLink(from, dir string) string {
	if dir == "" {
		return ""
	}
	return fileLink(from, filepath.Join(dir, PageFile))
}

type link struct{ Name, Address string }

// links lead from a run's page to the pages around it, and to its files.
func (p Page) links() (all []link) {
	add := func(name, address string) {
		if address != "" {
			all = append(all, link{name, address})
		}
	}
	if p.Run.Dir == "" {
		return nil
	}
	if p.Index != "" {
		add("All runs", relativeLink(p.Dir, p.Index))
	}
	if p.Tested != "" {
		add("The run under test", relativeLink(p.Dir, filepath.Join(p.Tested, PageFile)))
	}
	if p.Run.Against != nil {
		add("The other side's run", pageLink(p.Dir, p.Run.Against.Dir))
	}
	for _, name := range []string{"scenario.yaml", "history.jsonl", "result.json"} {
		add(name, fileLink(p.Dir, filepath.Join(p.Run.Dir, name)))
	}
	logs, _ := os.ReadDir(filepath.Join(p.Run.Dir, "logs"))
	for _, log := range logs[:min(len(logs), maxLogsLinked)] {
		if info, err := log.Info(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			add(log.Name(), p.logLink(log.Name()))
		}
	}
	return all
}

const maxLogsLinked = 24

func (p Page) logLink(name string) string {
	if p.Run.Dir == "" {
		return ""
	}
	return fileLink(p.Dir, filepath.Join(p.Run.Dir, "logs", name))
}
