package reports

import (
	"io"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/buildinfo"
)

func TestEveryReportNamesTheVersionsBehindIt(t *testing.T) {
	own := "stalemate " + buildinfo.Version()
	for stored, want := range map[string]string{"": own, buildinfo.Version(): own, "v0.7.1": own + ", from results of v0.7.1"} {
		page := shortRun(t, "k")
		page.Run.Stalemate = stored
		index := Index{Runs: []Run{page.Run, page.Run}}
		for name, write := range map[string]func(io.Writer) error{
			"page": page.WriteHTML, "index": index.WriteHTML, "summary": index.WriteMarkdown, "JUnit": index.WriteJUnit,
			"exploration": Exploration{Stalemate: stored}.HTML, "bug report": Shrunk{Stalemate: stored}.WriteMarkdown,
		} {
			if text := written(t, write); !strings.Contains(text, want+".") && !strings.Contains(text, want+`"`) {
				t.Errorf("the %s of a result by %q does not say %q", name, stored, want)
			}
		}
	}
}
