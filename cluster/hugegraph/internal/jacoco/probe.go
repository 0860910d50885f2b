package jacoco

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/internal/coverage"
)

const dumpTimeout = 5 * time.Second

var (
	// dumpRequest is the header of JaCoCo's protocol, and then its command to send the recording and to reset it.
	dumpRequest = []byte{0x01, 0xC0, 0xC0, 0x10, 0x07, 0x40, 1, 1}
	// dumpEnd follows the recording, in which it may not stay.
	dumpEnd = []byte{0x20}
)

// Probe implements coverage.Probe. What a JVM recorded is lost if it is killed.
type Probe struct {
	meter *Meter
	// agents has the role of the agent at each address.
	agents  sync.Map
	spoiled atomic.Bool
}

// NewProbe implements coverage.Meter.
func (m *Meter) NewProbe() (coverage.Probe, error) { return &Probe{meter: m}, nil }

// Flags returns those that have a JVM of a role record what it runs, and serve that at an address. A nil Probe has none.
func (p *Probe) Flags(role string, at netip.AddrPort) []string {
	if p == nil || p.meter.roles[role] == nil {
		return nil
	}
	p.agents.Store(at, p.meter.roles[role])
	return []string{fmt.Sprintf("-javaagent:%s=output=tcpserver,address=%s,port=%d,includes=%s",
		filepath.Join(p.meter.dir, agentJar), at.Addr(), at.Port(), p.meter.roles[role].includes)}
}

// Variables implements coverage.Probe.
func (*Probe) Variables() []string { return nil }

// Folder implements coverage.Probe.
func (p *Probe) Folder() string { return p.meter.dir }

// Spoil implements coverage.Probe.
func (p *Probe) Spoil() { p.spoiled.Store(true) }

// Close implements coverage.Probe.
func (*Probe) Close() error { return nil }

// Take implements coverage.Probe. A recording that cannot be had only leaves the patch with less credit.
func (p *Probe) Take() (reach coverage.Reach) {
	m, spoiled, recordings := p.meter, p.spoiled.Swap(false), map[*role][]byte{}
	for at, r := range p.agents.Range {
		if recording, err := dump(at.(netip.AddrPort)); err == nil {
			recordings[r.(*role)] = append(recordings[r.(*role)], recording...)
		}
	}
	ran := make([]int, len(m.methods))
	for r, recording := range recordings {
		if spoiled {
			_ = m.keep(r.spoiled, recording)
		} else if m.keep(r.sound, recording) == nil && m.aimed.Load() {
			_ = m.noteRecording(ran, r, recording)
		}
	}
	for i, lines := range ran {
		if lines > 0 && m.difference.Counts(i) {
			reach.Aimed = append(reach.Aimed, i)
		}
	}
	return reach
}

func dump(at netip.AddrPort) ([]byte, error) {
	conn, err := net.DialTimeout("tcp", at.String(), dumpTimeout)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_, err = conn.Write(dumpRequest)
	// The agent hangs up once it has answered and finds no further command.
	if err := errors.Join(err, conn.SetDeadline(time.Now().Add(dumpTimeout)), conn.(*net.TCPConn).CloseWrite()); err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(conn)
	recording, whole := bytes.CutSuffix(reply, dumpEnd)
	if err == nil && !whole {
		err = io.ErrUnexpectedEOF
	}
	return recording, err
}

func (m *Meter) keep(file string, recording []byte) error {
	m.recording.Lock()
	defer m.recording.Unlock()
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(recording)
	return errors.Join(err, f.Close())
}

func (m *Meter) noteRecording(counts []int, r *role, recording []byte) error {
	f, err := os.CreateTemp(m.dir, "run-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(recording)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return m.noteLines(counts, r, f.Name())
}
