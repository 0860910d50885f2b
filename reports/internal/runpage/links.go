package runpage

import (
	"os"
	"path/filepath"

	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// links lead from a run's page to the pages around it, and to its files.
func (p Page) links() (all []show.Link) {
	add := func(name, address string) {
		if address != "" {
			all = append(all, show.Link{Name: name, Address: address})
		}
	}
	if p.Run.Dir == "" {
		return nil
	}
	if p.Index != "" {
		add("All runs", show.RelativeLink(p.Dir, p.Index))
	}
	if p.Tested != "" {
		add("The run under test", show.RelativeLink(p.Dir, filepath.Join(p.Tested, show.PageFile)))
	}
	if p.Run.Against != nil {
		add("The other side's run", show.PageLink(p.Dir, p.Run.Against.Dir))
	}
	for _, name := range []string{"scenario.yaml", "history.jsonl", "result.json"} {
		add(name, show.FileLink(p.Dir, filepath.Join(p.Run.Dir, name)))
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
	return show.FileLink(p.Dir, filepath.Join(p.Run.Dir, "logs", name))
}
