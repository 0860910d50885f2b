package checker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

func TestAnOperationInFlightCanMeetAnInjectedShortage(t *testing.T) {
	const lines = `{"node":"p","op":"put","key":"k","value":"1","call":1,"return":%d,"outcome":"unknown","error":"No space left on device"}
{"node":"p","op":"fail","fault":true,"args":["write","*","error=ENOSPC"],"call":5,"return":6,"outcome":"ok"}
`
	for returned, blamesMachine := range map[int]bool{4: true, 7: false} {
		h, err := history.Read(strings.NewReader(fmt.Sprintf(lines, returned)), "h")
		if err != nil {
			t.Fatal(err)
		}
		result := checker.Check(t.Context(), h, checker.Options{})
		if (result.MachineTrouble != "") != blamesMachine {
			t.Errorf("a put that returned at %d: trouble %q", returned, result.MachineTrouble)
		}
	}
}

func TestAnotherSidesTurnExcusesNoFailure(t *testing.T) {
	const lines = `{"format":3,"scenario":"s","system":"s","seed":1,"no_audit":true}
{"id":1,"client":1,"op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"ok"}
{"id":2,"op":"suspended","args":[%s],"call":10,"return":1000,"outcome":"ok"}
{"id":3,"client":1,"op":"get","key":"k","call":1001,"return":1002,"outcome":"fail","error":"no"}
{"id":4,"op":"end","call":2000,"return":2000,"outcome":"ok"}`
	for args, want := range map[string]Verdict{"": Held, `"others-turn"`: Inconclusive} {
		if r := Check(t.Context(), mustRead(t, fmt.Sprintf(lines, args)), Options{}); r.Verdict != want || (r.SuspendedNS > 0) != (want == Held) {
			t.Errorf("with %s: %+v", args, r)
		}
	}
}
