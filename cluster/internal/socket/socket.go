// Package socket makes calls over Unix sockets in a run's workspace, which
// reach a node in the same way whether or not it is in a container.
package socket

import (
	"context"
	"fmt"
	"net"
	"net/rpc"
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

// Call makes a call, and gives up when ctx ends even if the peer has stopped
// reading. over, if not nil, is called when the call itself ends: before Call
// returns, unless Call gave up.
func Call[Reply, Args any](ctx context.Context, client *rpc.Client, method string, args Args, over func()) (Reply, error) {
	var reply, none Reply
	done := make(chan error, 1)
	go func() {
		err := client.Call(method, args, &reply)
		if over != nil {
			over()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return reply, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
