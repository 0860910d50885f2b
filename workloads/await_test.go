package workloads

import (
	"testing"

	"github.com/stalemate-dev/stalemate/history"
)

func TestAwaitTakesAValueThatIsNoNumber(t *testing.T) {
	read := history.Op{Outcome: history.OK, Value: new("exists")}
	if !shows(read, new("exists")) || shows(read, new("other")) {
		t.Error("only the value itself should do")
	}
}
