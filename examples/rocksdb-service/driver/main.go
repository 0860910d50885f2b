// Command driver performs stalemate's operations on the service beside it. docs/reference/system-files.md has the protocol.
package main

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

type request struct {
	ID        int64  `json:"id"`
	Address   string `json:"address"`
	Op        string `json:"op"`
	Key       string `json:"key"`
	Value     string `json:"value"`
	TimeoutMS int64  `json:"timeout_ms"`
}

type reply struct {
	ID      int64   `json:"id"`
	Outcome string  `json:"outcome"`
	Value   *string `json:"value"`
	Error   string  `json:"error,omitempty"`
}

func perform(r request) reply {
	deadline := time.Now().Add(time.Duration(r.TimeoutMS) * time.Millisecond)
	conn, err := (&net.Dialer{Deadline: deadline}).Dial("tcp", r.Address)
	if err != nil { // nothing was sent, so it had no effect
		return reply{ID: r.ID, Outcome: "fail", Error: err.Error()}
	}
	defer conn.Close()
	_ = conn.SetDeadline(deadline)
	fmt.Fprintf(conn, "%s %x %x\n", r.Op, r.Key, r.Value)
	line, err := bufio.NewReader(conn).ReadString('\n')
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	value, damage := hex.DecodeString(rest)
	switch {
	case err != nil: // it may have taken effect; never retry
		return reply{ID: r.ID, Outcome: "unknown", Error: err.Error()}
	case word == "absent":
		return reply{ID: r.ID, Outcome: "ok"}
	case word == "ok" && damage == nil:
		return reply{ID: r.ID, Outcome: "ok", Value: new(string(value))}
	}
	return reply{ID: r.ID, Outcome: "unknown", Error: line}
}

func main() {
	var printing sync.Mutex
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var r request
		if in.Decode(&r) != nil {
			return
		}
		go func() {
			answer := perform(r)
			printing.Lock()
			defer printing.Unlock()
			_ = out.Encode(answer)
		}()
	}
}
