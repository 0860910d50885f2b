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
