// Package layout has the templates of all pages, with their style, script and badges.
package layout

import (
	"embed"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

//go:embed templates
var templateFiles embed.FS

// Templates has each page under the name of its file.
var Templates = sync.OnceValue(func() *template.Template {
	asset := func(name string) string {
		text, _ := templateFiles.ReadFile("templates/" + name)
		return string(text)
	}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(asset("style.css")) },
		"script":  func() template.JS { return template.JS(asset("page.js")) },
		"span":    show.Span,
		"text":    show.PageText,
		"head":    head,
		"setup":   func(r result.Run) result.Setup { return result.SharedSetup(r) },
		"list":    func(items ...any) []any { return items },
		"count":   show.Count,
		"instant": show.Clock,
		"verb":    func(label string) string { verb, _, _ := strings.Cut(label, " "); return verb },
		"rate":    show.Rate,
		"badge":   newBadge,
		"madeBy":  result.MadeBy,
		"cells":   percentileCells,
		"check":   func(v checker.Verdict) badge { return newBadge(string(v)) },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// head lets a column's head break after "=", and not in the middle of a value.
func head(text string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(show.PageText(text)), "=", "=<wbr>"))
}

// badge shows a standing by word and sign as well as by colour.
type badge struct{ Word, Class, Sign string }

// Signs has the sign of each standing.
var Signs = map[string]string{
	"held": "✓", "caught": "✓", "known bug": "◆", "violated": "✕", "inconclusive": "?", "skipped": "–",
	"worse": "▼", "better": "▲", "same": "=", "measured": "○",
	"new": "✕", "not fixed": "✕", "undecided": "?", "differs": "≠",
	"yes": "✓", "yes, if": "◆", "no": "✕", "not known": "?",
}

func newBadge(standing string) badge {
	class, _, _ := strings.Cut(standing, " ")
	if like, found := map[string]string{"yes, if": "known", "new": "violated", "not fixed": "violated", "undecided": "inconclusive"}[standing]; found {
		class = like
	}
	return badge{standing, class, Signs[standing]}
}

// cell is a percentile, and whether too few samples lie behind it.
type cell struct {
	Text string
	Few  bool
}

// percentileCells returns the named percentiles, which are blank if p is nil. The name "failed" gives the share that was not answered.
func percentileCells(p *checker.Percentiles, names ...string) []cell {
	cells := make([]cell, len(names))
	for i, name := range names {
		if p != nil && name == "failed" {
			cells[i].Text = show.Share(float64(p.Unanswered) / float64(p.Count))
		} else if p != nil {
			ns := map[string]int64{"p50": p.P50NS, "p90": p.P90NS, "p99": p.P99NS, "p99.9": p.P999NS, "max": p.MaxNS}[name]
			cells[i] = cell{show.Span(ns), slices.Contains(p.TooFew, name)}
		}
	}
	return cells
}
