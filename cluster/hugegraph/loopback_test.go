package hugegraph_test

import (
	"context"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/net"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// watchListeners fails the test if this process or a node listens beyond loopback, or if it sees fewer than least ports.
func watchListeners(t *testing.T, least int) {
	ctx, stop := context.WithCancel(t.Context())
	seen := map[net.Addr]bool{}
	var watching sync.WaitGroup
	watching.Go(func() {
		for pace.Sleep(ctx, 3*time.Second) == nil {
			for _, pid := range proctree.WithDescendants(os.Getpid()) {
				sockets, _ := net.ConnectionsPidWithoutUids("tcp", int32(pid)) // the process may have ended
				for _, socket := range sockets {
					if socket.Status == "LISTEN" {
						seen[socket.Laddr] = true
					}
				}
			}
		}
	})
	t.Cleanup(func() {
		stop()
		watching.Wait()
		for address := range seen {
			if !netip.MustParseAddr(address.IP).IsLoopback() {
				t.Errorf("something listened on %v", address)
			}
		}
		if len(seen) < least {
			t.Errorf("only these listeners were seen: %v", seen)
		}
	})
}
