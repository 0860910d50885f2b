package script

import (
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

func TestOnlyAnUnbrokenRunOfUnexpectedTimeOutsIsSilence(t *testing.T) {
	hung := history.Op{Outcome: history.Unknown, Error: history.TimedOut, Expect: history.OK, Return: new(int64(time.Minute))}
	allowed := hung
	allowed.Expect = history.Any
	s := new(Stage)
	for i, op := range []history.Op{hung, hung, hung, hung, allowed, hung, hung, hung, hung, hung} {
		s.noteSilence(op)
		if s.isSilent() != (i == 9) {
			t.Errorf("after step %d, silent is %t", i+1, s.isSilent())
		}
	}
}
