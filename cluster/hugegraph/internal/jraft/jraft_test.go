package jraft

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
)

func reply(status uint16, class string, content []byte) []byte {
	head, _ := binary.Append(nil, binary.BigEndian, replyHead{Status: status, Lengths: lengths{Class: uint16(len(class)), Content: uint32(len(content))}})
	return append(append(head, class...), content...)
}

var success = reply(0, replyClass, []byte{8, 0})

func TestOnlySuccessIsNoError(t *testing.T) {
	if err := readReply(bytes.NewReader(success)); err != nil {
		t.Error(err)
	}
	for want, frame := range map[string][]byte{
		"raft error 16: busy": reply(0, replyClass, pdrpc.Message{8, 16}.With(2, "busy")),
		"status 2":            reply(2, "", nil),
		`with "Other"`:        reply(0, "Other", nil),
		"too long":            reply(0, replyClass, make([]byte, maxReply+1)),
		"cut short":           success[:len(success)-1],
		"no reply":            nil,
	} {
		if err := readReply(bytes.NewReader(frame)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzReadReply(f *testing.F) {
	f.Add(success)
	f.Fuzz(func(t *testing.T, frame []byte) {
		if readReply(bytes.NewReader(frame)) == nil && !bytes.Contains(frame, []byte(replyClass)) {
			t.Error("it passed for a success")
		}
	})
}
