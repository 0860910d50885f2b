package node

import (
	"os"
	"os/signal"
	"syscall"
)

// closeOnSIGTERM makes the node end as a service would: it closes the database first.
func (s *server) closeOnSIGTERM() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTERM)
	go func() {
		<-asked
		s.mu.Lock()
		s.close()
		os.Exit(0)
	}()
}
