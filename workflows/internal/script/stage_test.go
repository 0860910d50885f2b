package script

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stalemate-dev/stalemate/workloads"
)

func TestCatchUpsOutlastTheirReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Stage{client: new(workloads.Client)}
		var mu sync.Mutex
		var ended []string
		for name, drain := range map[string]time.Duration{"catch-up": 0, "visibility": time.Second} {
			s.loads.Store(name, runningLoad{periodic: name == "catch-up", stop: func() {
				time.Sleep(drain)
				mu.Lock()
				defer mu.Unlock()
				ended = append(ended, name)
			}})
		}
		s.Close()
		if !slices.Equal(ended, []string{"visibility", "catch-up"}) {
			t.Errorf("stopped in the order %v", ended)
		}
	})
}
