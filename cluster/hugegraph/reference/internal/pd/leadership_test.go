package pd

import "testing"

func TestOnlyHeartbeatsSentAfterTheQuestionMakeAQuorum(t *testing.T) {
	const round = 5
	for _, c := range []struct {
		confirmed []uint64
		want      bool
	}{
		{nil, true},
		{[]uint64{4}, false},
		{[]uint64{4, 4}, false},
		{[]uint64{0, 5}, true},
		{[]uint64{6, 4, 0}, false},
		{[]uint64{6, 4, 0, 0}, false},
		{[]uint64{6, 4, 0, 5}, true},
	} {
		if got := (&leadership{confirmed: c.confirmed}).hasQuorum(round); got != c.want {
			t.Errorf("peers confirmed for rounds %v: got %t for round %d", c.confirmed, got, round)
		}
	}
}
