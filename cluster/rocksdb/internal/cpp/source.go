package cpp

import (
	_ "embed" // for the helpers
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/stalemate-dev/stalemate/internal/textfile"
)

// helpers has a section for each piece of C++ that programs share. A section's first line
// lists the names whose use brings it in. It may use those of the sections above it.
//
//go:embed helpers.cc.tmpl
var helpers string

var helpersTemplate = template.Must(template.New("").Parse(helpers))

// variant is what the helpers' text depends on.
type variant struct {
	// Padded says that some value is longer than its number.
	Padded bool
	// Fails has the sorts of file call that a fault fails.
	Fails map[string]bool
}

// token matches a string, a comment, a name, a number, or else one character.
var token = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]+'|//.*|[A-Za-z_]\w*|\d+|.`)

// source puts a program together, with only the helpers that it uses.
func source(heading, includes, definitions, body []string, v variant) (string, error) {
	var all strings.Builder
	if err := helpersTemplate.Execute(&all, v); err != nil {
		return "", err
	}
	own := slices.Concat(definitions, []string{"", "int main() {"}, indented(body), []string{"}"})
	used := map[string]bool{}
	use := func(lines []string) {
		for _, word := range token.FindAllString(strings.Join(lines, "\n"), -1) {
			used[word] = true
		}
	}
	use(own)
	var kept []string
	for _, section := range slices.Backward(strings.Split(all.String(), "//# ")[1:]) {
		lines := strings.Split(strings.TrimSuffix(section, "\n"), "\n")
		if !slices.ContainsFunc(strings.Fields(lines[0]), func(name string) bool { return used[name] }) {
			continue
		}
		code := 1
		for code < len(lines) && strings.HasPrefix(lines[code], "#include") {
			code++
		}
		includes, kept = append(includes, lines[1:code]...), slices.Concat(lines[code:], kept)
		use(lines[code:])
	}
	slices.Sort(includes)
	var comments []string
	for _, line := range heading {
		comments = append(comments, comment(line))
	}
	return strings.Join(slices.Concat(comments, slices.Compact(includes), kept, own), "\n") + "\n", nil
}

func indented(lines []string) (out []string) {
	depth := 1
	for _, line := range lines {
		if line == "}" {
			depth--
		}
		out = append(out, strings.Repeat("  ", depth)+line)
		if opensBlock(line) {
			depth++
		}
	}
	return out
}

func opensBlock(line string) bool {
	return strings.HasSuffix(line, "{") && !strings.Contains(line, "//")
}

// comment keeps text on one line. A backslash at its end would make a comment of the next line too.
func comment(text string) string {
	return "// " + strings.TrimRight(textfile.Printable(strings.Join(strings.Fields(text), " ")), `\ `)
}

// Quote writes a string literal. Octal escapes have a fixed length, so no digit after one joins it.
func Quote(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			out.WriteString(`\` + string(c))
		case c < ' ' || c > '~':
			fmt.Fprintf(&out, `\%03o`, c)
		default:
			out.WriteByte(c)
		}
	}
	if strings.Contains(text, "\x00") {
		return fmt.Sprintf(`std::string("%s", %d)`, out.String(), len(text))
	}
	return `"` + out.String() + `"`
}

// List writes the elements of a braced list.
func List[T any](items []T, each func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = each(item)
	}
	return "{" + strings.Join(texts, ", ") + "}"
}
