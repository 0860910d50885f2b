// Package jraft makes the calls of JRaft that a Store
// offers in no other way. They go to its raft port, as protocol buffers in frames of
// SOFABolt's first protocol.
package jraft

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
)

const (
	requestClass = "com.alipay.sofa.jraft.rpc.CliRequests$"
	peerClass    = "com.alipay.sofa.jraft.rpc.RpcRequests$"
	// A call answers with replyClass, whose code is 0 on success, or else with standingClass.
	replyClass    = peerClass + "ErrorResponse"
	standingClass = peerClass + "TimeoutNowResponse"
	maxReply      = 1 << 20
)

// TransferLeader asks a group's leader to hand over. It returns before the peer leads.
func TransferLeader(ctx context.Context, group string, leader, peer netip.AddrPort) error {
	return call(ctx, leader, requestClass+"TransferLeaderRequest", pdrpc.Message{}.With(1, group).With(2, leader.String()).With(3, peer.String()))
}

// Snapshot has one member of a group save a snapshot, and returns once it has.
func Snapshot(ctx context.Context, group string, peer netip.AddrPort) error {
	return call(ctx, peer, requestClass+"SnapshotRequest", pdrpc.Message{}.With(1, group).With(2, peer.String()))
}

// StandInFirstTerm has a member's election timer run out now. One whose group has had an election ignores that.
func StandInFirstTerm(ctx context.Context, group string, peer netip.AddrPort) error {
	request := pdrpc.Message{}.With(1, group).With(2, peer.String()).With(3, peer.String())
	return call(ctx, peer, peerClass+"TimeoutNowRequest", protowire.AppendVarint(protowire.AppendTag(request, 4, protowire.VarintType), 0))
}

// frameStart begins every frame.
type frameStart struct {
	Protocol, Type uint8
	Command        uint16
	Version        uint8
	ID             uint32
	Codec          uint8
}

// lengths are those of the three parts that end a frame.
type lengths struct {
	Class, Header uint16
	Content       uint32
}

type requestHead struct {
	Start frameStart
	// TimeoutMS is negative for none.
	TimeoutMS int32
	Lengths   lengths
}

type replyHead struct {
	Start   frameStart
	Status  uint16
	Lengths lengths
}

func call(ctx context.Context, to netip.AddrPort, class string, request pdrpc.Message) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err = conn.Write(frame(class, request)); err == nil {
		err = readReply(conn)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func frame(class string, content pdrpc.Message) []byte {
	head, _ := binary.Append(nil, binary.BigEndian, requestHead{ // its size is fixed, so this cannot fail
		Start:     frameStart{Protocol: 1, Type: 1, Command: 1, Version: 1, ID: 1, Codec: 1},
		TimeoutMS: -1,
		Lengths:   lengths{Class: uint16(len(class)), Content: uint32(len(content))},
	})
	return append(append(head, class...), content...)
}

// readReply returns nil only for a reply that reports success.
func readReply(r io.Reader) error {
	var head replyHead
	if err := binary.Read(r, binary.BigEndian, &head); err != nil {
		return fmt.Errorf("no reply from raft: %w", err)
	}
	if head.Status != 0 {
		return fmt.Errorf("raft's server failed with status %d", head.Status)
	} else if head.Lengths.Content > maxReply {
		return errors.New("raft's reply is too long")
	}
	contentAt := int(head.Lengths.Class) + int(head.Lengths.Header)
	body := make([]byte, contentAt+int(head.Lengths.Content))
	if _, err := io.ReadFull(r, body); err != nil {
		return fmt.Errorf("raft's reply was cut short: %w", err)
	}
	if class := string(body[:head.Lengths.Class]); class == standingClass {
		return nil
	} else if class != replyClass {
		return fmt.Errorf("raft answered with %.100q", class)
	}
	if reply := pdrpc.Message(body[contentAt:]); reply.Number(1) != 0 {
		return fmt.Errorf("raft error %d: %.300s", int32(reply.Number(1)), strings.TrimSpace(reply.Text(2)))
	}
	return nil
}
