package reports

import (
	"embed"
	"html/template"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/checker"
)

//go:embed templates
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	asset := func(name string) string {
		text, _ := templateFiles.ReadFile("templates/" + name)
		return string(text)
	}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(asset("style.css")) },
		"script":  func() template.JS { return template.JS(asset("page.js")) },
		"span":    span,
		"text":    pageText,
		"head":    head,
		"setup":   func(r Run) setup { return sharedSetup(r) },
		"list":    func(rows ...[]nightRow) [][]nightRow { return rows },
		"count":   count,
		"instant": clock,
		"verb":    func(label string) string { verb, _, _ := strings.Cut(label, " "); return verb },
		"rate":    rate,
		"badge":   newBadge,
		"madeBy":  madeBy,
		"cells":   percentileCells,
		"check":   func(v checker.Verdict) badge { return newBadge(string(v)) },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// head lets a column's head break after "=", and not in the middle of a value.
func head(text string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(pageText(text)), "=", "=<wbr>"))
}

// badge shows a standing by word and sign as well as by colour.
type badge struct{ Word, Class, Sign string }

var signs = map[string]string{
	"held": "✓", "caught": "✓", "known bug": "◆", "violated": "✕", "inconclusive": "?", "skipped": "–",
	"worse": "▼", "better": "▲", "same": "=", measured: "○",
	"new": "✕", "not fixed": "✕", "undecided": "?", "differs": "≠",
	answerYes: "✓", answerYesIf: "◆", answerNo: "✕", answerUnknown: "?",
}

func newBadge(standing string) badge {
	class, _, _ := strings.Cut(standing, " ")
	if like, found := map[string]string{answerYesIf: "known", "new": "violated", "not fixed": "violated", "undecided": "inconclusive"}[standing]; found {
		class = like
	}
	return badge{standing, class, signs[standing]}
}
