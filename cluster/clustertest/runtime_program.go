package clustertest

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// probeProgram is what TestRuntime runs on nodes. Its arguments are a folder, a
// role and, for some roles, addresses. Each role shows that it runs by adding to a
// file of the role's name in the folder.
const probeProgram reexec.Program = "__runtime-probe"

const (
	probeInterval = 2 * time.Millisecond
	probePort     = 7000
)

func init() { probeProgram.Serve(runProbe) }

// probeWorkers are what the role "server" starts: a plain child, a child in a
// session of its own, and a grandchild whose parent has ended.
var probeWorkers = []string{"worker", "detached", "orphan"}

func runProbe(args []string) error {
	dir, role := args[0], args[1]
	fmt.Println(role, "started with", os.Getenv("PROBE"))
	switch role {
	case "fail":
		return fmt.Errorf("%s gives up", role)
	case "polite":
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		go func() { <-asked; os.Exit(0) }()
	case "files":
		if err := os.WriteFile(filepath.Join(dir, "1.dat"), []byte("12345678"), 0o666); err != nil {
			return err
		}
	case "server":
		for _, worker := range []string{"worker", "detached", "orphan-maker"} {
			if err := forkProbe(dir, worker); err != nil {
				return err
			}
		}
	case "orphan-maker":
		return forkProbe(dir, "orphan")
	case "peer":
		if err := exchangePackets(dir, args[2:]); err != nil {
			return err
		}
	}
	for ; ; time.Sleep(probeInterval) {
		if err := addByte(filepath.Join(dir, role)); err != nil {
			return err
		}
	}
}

func forkProbe(dir, role string) error {
	c, err := probeProgram.Command(dir, role)
	if err != nil {
		return err
	}
	cmd := exec.Command(c.Path, c.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: role == "detached"}
	return cmd.Start()
}

// yearDigit is the byte that a role adds, so that its file shows what its clock read.
func yearDigit(t time.Time) string { return fmt.Sprint(t.UTC().Year() % 10) }

func addByte(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(yearDigit(time.Now()))
	return err
}

// exchangePackets keeps sending to the peers, and adds to a file named after each sender that it hears.
func exchangePackets(dir string, peers []string) error {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{Port: probePort})
	if err != nil {
		return err
	}
	go func() {
		for ; ; time.Sleep(probeInterval) {
			for _, peer := range peers {
				_, _ = conn.WriteToUDPAddrPort([]byte{1}, netip.AddrPortFrom(netip.MustParseAddr(peer), probePort))
			}
		}
	}()
	go func() {
		for {
			if _, from, err := conn.ReadFromUDPAddrPort(make([]byte, 1)); err == nil {
				_ = addByte(filepath.Join(dir, from.Addr().Unmap().String()))
			}
		}
	}()
	return nil
}
