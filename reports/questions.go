package reports

import (
	"cmp"

	"github.com/stalemate-dev/stalemate/checker"
)

// answers has a line such as "Can I go back? yes" for each run that has a question.
func answers(runs []Run) (lines []string) {
	for _, r := range runs {
		switch {
		case r.Question == "":
		case r.Verdict == checker.Held && r.Exit == ExitOK:
			lines = append(lines, r.Question+" yes")
		case r.Verdict == checker.Violated:
			lines = append(lines, r.Question+" no: "+r.summary())
		default:
			lines = append(lines, r.Question+" not known: "+cmp.Or(r.Reason, r.summary()))
		}
	}
	return lines
}
