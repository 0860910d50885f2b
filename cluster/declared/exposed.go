package declared

import (
	"context"
	"net"
	"strconv"
)

// strangeAddress is on loopback, and is no node's. Only a server that binds every interface answers there.
const strangeAddress = "127.15.0.1"

// checkNotExposed fails if other machines can reach a port of a node that shares this machine's
// network. That happens only where its agent cannot keep it to loopback, as before Linux 5.19.
func (r *running) checkNotExposed(ctx context.Context, m *member) error {
	if !m.node.Addr().IsLoopback() {
		return nil
	}
	for _, name := range m.Role.Ports {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(strangeAddress, strconv.Itoa(int(m.ports[name]))))
		if err == nil {
			conn.Close()
			return m.Role.At.Errorf("%s has its port %s on every interface, and this machine cannot keep it to loopback; have it listen on {host}, or use --runtime docker", m.Name, name)
		}
	}
	return nil
}
