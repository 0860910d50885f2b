package process_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/ports"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/process"
)

// listenProgram takes pairs of a network and an address, and prints where it came to listen for each.
const listenProgram reexec.Program = "__listen"

func init() {
	listenProgram.Serve(func(args []string) error {
		for ; len(args) > 0; args = args[2:] {
			listener, err := net.Listen(args[0], args[1])
			if err != nil {
				return err
			}
			fmt.Println(netip.MustParseAddrPort(listener.Addr().String()).Addr())
			listener.Close()
		}
		return nil
	})
}

func TestANodeListensOnlyOnLoopback(t *testing.T) {
	var claims ports.Claims
	defer claims.Release()
	var port uint16
	sandbox, err := process.New().Open(t.Context(), nil)
	if err != nil || claims.Claim(&port) != nil {
		t.Fatal(err)
	}
	defer sandbox.Close(t.Context())
	// One supervisor must serve both, where the node's file calls are intercepted too.
	for _, calls := range []cluster.Interception{{}, {PowerCuts: true}} {
		log := filepath.Join(t.TempDir(), "log")
		node, err := sandbox.Add(t.Context(), cluster.NodeSpec{Name: "node", Data: t.TempDir(), Log: log, Ports: []uint16{port}, Intercept: calls})
		if err != nil {
			t.Fatal(err)
		}
		given := fmt.Sprint(":", port)
		args := []string{"tcp4", given, "tcp", given, "tcp4", ":0", "tcp", ":0", "tcp4", "127.0.0.9:0"}
		want := fmt.Sprint(node.Addr(), " ", node.Addr(), " 127.0.0.1 127.0.0.1 127.0.0.9")
		if listener, err := net.Listen("tcp6", "[::1]:0"); err == nil {
			listener.Close()
			args, want = append(args, "tcp6", given), want+" ::1"
		}
		cmd, _ := listenProgram.Command(args...)
		if err := node.Start(t.Context(), cmd); err != nil {
			t.Fatal(err)
		}
		<-node.Process().Done
		if text, _ := os.ReadFile(log); strings.Join(strings.Fields(string(text)), " ") != want {
			t.Errorf("with %+v it listened on\n%swant %s", calls, text, want)
		}
	}
}
