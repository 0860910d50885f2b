package upgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
)

// The answers to a question.
const (
	answerYes     = "yes"
	answerYesIf   = "yes, if"
	answerNo      = "no"
	answerUnknown = "not known"
)

// Answer is that to one of a suite's questions.
type Answer struct {
	Run          result.Run
	Word, Detail string
}

func (a Answer) String() string {
	return strings.TrimSuffix(a.Run.Question+" "+a.Word+": "+a.Detail, ": ")
}

// condition is what makes an upgrade safe in spite of the answer. It is empty if nothing has to, or nothing can.
func (a Answer) condition() string {
	switch {
	case a.Word == answerYesIf:
		return a.Detail
	case a.Word == answerNo, a.Run.Verdict == result.Skipped:
		return a.Run.Upgrade.Otherwise
	}
	return ""
}

// Answers has one for each question and release. It is yes only if every run that asked held. A run
// that failed once it left some options unpinned makes those the condition.
func Answers(runs []result.Run) (all []Answer) {
	unpins := func(r result.Run) int { return len(cmp.Or(r.Upgrade, new(result.Upgrade)).Unpinned) }
	// The runs with the user's own options speak first, in whatever order the folders were read.
	for _, r := range slices.SortedStableFunc(slices.Values(runs), func(a, b result.Run) int { return unpins(a) - unpins(b) }) {
		if r.Question == "" {
			continue
		}
		next := answerOf(r)
		a := collect.FindOrAdd(&all, next, func(a Answer) bool { return a.Run.Question == r.Question && a.Run.Release == r.Release })
		if next.Word == answerNo && unpins(r) > 0 {
			next.Word, next.Detail = answerYesIf, "your application itself sets these values of the options file, whose defaults change: "+strings.Join(r.Upgrade.Unpinned, ", ")
		}
		if r.Verdict != result.Skipped && (a.Run.Verdict == result.Skipped && unpins(r) == 0 || a.Word == answerYes && next.Word != answerYes) {
			*a = next
		}
	}
	return all
}

func answerOf(r result.Run) Answer {
	switch {
	case r.Verdict == checker.Held && r.Exit == result.ExitOK:
		return Answer{r, answerYes, ""}
	case r.Verdict == checker.Violated && len(r.Findings) > 0:
		return Answer{r, answerNo, r.WorstFirst()[0].Message}
	}
	return Answer{r, answerUnknown, cmp.Or(r.Reason, r.Summary())}
}
