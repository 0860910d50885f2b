package pace

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestALeadPutsMostWakingsInTimeAndStaysShort(t *testing.T) {
	random, inTime := rand.New(rand.NewPCG(1, 1)), 0
	var l lead
	for range 10_000 {
		lateness := 20_000 + random.Int64N(10_000) - int64(l)
		if lateness <= -readyTime {
			inTime++
		}
		l.note(lateness)
	}
	if inTime < 7500 || inTime > 8500 {
		t.Errorf("%d wakings of 10,000 are in time", inTime)
	}
	for range 10_000 {
		l.note(int64(time.Second))
	}
	if int64(l) != mostLead {
		t.Errorf("after a stall, the lead is %d ns", l)
	}
}
