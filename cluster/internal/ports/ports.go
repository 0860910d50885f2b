// Package ports hands out TCP ports that no other run on this machine has.
package ports

import (
	"fmt"
	"math/rand/v2"
	"net"

	"golang.org/x/sys/unix"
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
	if err := checkFree(port); err != nil {
		claim.Close()
		return err
	}
	p.claims = append(p.claims, claim)
	return nil
}

// checkFree binds a port on every interface, but never listens there.
func checkFree(port uint16) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	// As for a server, connections that have lately closed do not make the port busy.
	if err := unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return unix.Bind(socket, &unix.SockaddrInet4{Port: int(port)})
}

// Release gives all the ports up.
func (p *Claims) Release() {
	for _, claim := range p.claims {
		claim.Close()
	}
}
