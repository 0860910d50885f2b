// Package ports hands out TCP ports that no other run on this machine has.
package ports

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// The range lies below the ports that Linux gives to outgoing connections, so a
// killed node finds its own still free.
const (
	firstPort = 20000
	portCount = 12000
)

// Claims holds ports across runs, by an abstract socket named after each. An address
// of the run's own is not enough, since some servers bind every interface.
type Claims struct{ claims []net.Listener }

// Claim fills in each port.
func (p *Claims) Claim(into ...*uint16) error {
	for _, port := range into {
		var err error
		for range 200 {
			*port = uint16(firstPort + rand.IntN(portCount))
			if err = p.try(*port); err == nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("no free port from %d to %d: %w", firstPort, firstPort+portCount-1, err)
		}
	}
	return nil
}

func (p *Claims) try(port uint16) error {
	claim, err := net.Listen("unix", fmt.Sprintf("@stalemate/port/%d", port))
	if err != nil {
		return err
	}
	probe, err := net.Listen("tcp", fmt.Sprintf(":%d", port))
	if err != nil {
		claim.Close()
		return err
	}
	p.claims = append(p.claims, claim)
	return probe.Close()
}

// Release gives all the ports up.
func (p *Claims) Release() {
	for _, claim := range p.claims {
		claim.Close()
	}
}
