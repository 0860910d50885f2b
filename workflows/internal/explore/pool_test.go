package explore

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASpareWorkerIsNeededOnlyWhileARunWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{waitBegan: make(chan struct{}, 1)}
		p.size.Store(2)
		expect := func(when string, workers int) {
			t.Helper()
			synctest.Wait()
			if !p.needs(workers-1) || p.needs(workers) {
				t.Errorf("%s, %d runs wait, and %d workers should be needed", when, p.waiting.Load(), workers)
			}
		}
		quick, slow := p.watch(), p.watch()
		time.Sleep(leastWait / 2)
		quick()
		expect("after a quick run", 2)
		time.Sleep(leastWait)
		expect("during a slow run", 3)
		slow()
		expect("after it", 2)
		p.ended.Add(1)
		expect("once a worker has ended", 3)
	})
}
