// Package socket makes Unix sockets in a run's workspace, which
// reach a node in the same way whether or not it is in a container.
package socket

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// Listen replaces whatever is at path with a listening socket.
func Listen(path string) (*net.UnixListener, error) {
	_ = os.Remove(path)
	return viaFolder(path, func(addr *net.UnixAddr) (*net.UnixListener, error) {
		l, err := net.ListenUnix("unix", addr)
		if err == nil {
			l.SetUnlinkOnClose(false) // the descriptor in its address is about to be closed
		}
		return l, err
	})
}

// Dial connects to the socket at path.
func Dial(path string) (*net.UnixConn, error) {
	return viaFolder(path, func(addr *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, addr) })
}

// viaFolder names the socket through its folder's descriptor, since an address
// holds only 107 bytes and TMPDIR may be longer.
func viaFolder[T any](path string, use func(*net.UnixAddr) (T, error)) (result T, err error) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))})
}
