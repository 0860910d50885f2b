package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
)

// The answers to a question.
const (
	answerYes     = "yes"
	answerYesIf   = "yes, if"
	answerNo      = "no"
	answerUnknown = "not known"
)

// answer is that to one of a suite's questions.
type answer struct {
	Run          Run
	Word, Detail string
}

func (a answer) String() string {
	return strings.TrimSuffix(a.Run.Question+" "+a.Word+": "+a.Detail, ": ")
}

// condition is what makes an upgrade safe in spite of the answer. It is empty if nothing has to, or nothing can.
func (a answer) condition() string {
	switch {
	case a.Word == answerYesIf:
		return a.Detail
	case a.Word == answerNo, a.Run.Verdict == Skipped:
		return a.Run.Upgrade.Otherwise
	}
	return ""
}

// answers has one for each question and release. It is yes only if every run that asked held. A run
// that failed once it left some options unpinned makes those the condition.
func answers(runs []Run) (all []answer) {
	unpins := func(r Run) int { return len(cmp.Or(r.Upgrade, new(Upgrade)).Unpinned) }
	// The runs with the user's own options speak first, in whatever order the folders were read.
	for _, r := range slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int { return unpins(a) - unpins(b) }) {
		if r.Question == "" {
			continue
		}
		next := answerOf(r)
		a := findOrAdd(&all, next, func(a answer) bool { return a.Run.Question == r.Question && a.Run.Release == r.Release })
		if next.Word == answerNo && unpins(r) > 0 {
			next.Word, next.Detail = answerYesIf, "your application itself sets these values of the options file, whose defaults change: "+strings.Join(r.Upgrade.Unpinned, ", ")
		}
		if r.Verdict != Skipped && (a.Run.Verdict == Skipped && unpins(r) == 0 || a.Word == answerYes && next.Word != answerYes) {
			*a = next
		}
	}
	return all
}

func answerOf(r Run) answer {
	switch {
	case r.Verdict == checker.Held && r.Exit == ExitOK:
		return answer{r, answerYes, ""}
	case r.Verdict == checker.Violated && len(r.Findings) > 0:
		return answer{r, answerNo, r.worstFirst()[0].Message}
	}
	return answer{r, answerUnknown, cmp.Or(r.Reason, r.summary())}
}
