package wire

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
)

// Redial is the pause before a call is tried again.
const Redial = pdrpc.Redial

// Every PD has the base service. An old one lacks the lease service, and so
// answers UNIMPLEMENTED, as a new one does until all the members are new.
const (
	BaseService  = "reference.Base"
	LeaseService = "reference.Lease"
)

// The calls.
var (
	// AwaitLead returns once the PD that is asked leads, in a later term than the one given.
	AwaitLead    = Method[Term, Term]{BaseService, "AwaitLead"}
	WriteKey     = Method[Write, Outcome]{BaseService, "Write"}
	ScanKeys     = Method[Scan, Contents]{BaseService, "Scan"}
	AllocateIDs  = Method[Allocate, Outcome]{BaseService, "Allocate"}
	Supports     = Method[Empty, Empty]{LeaseService, "Supports"}
	Commit       = Method[Txn, Outcome]{LeaseService, "Commit"}
	FetchChanges = Method[Fetch, Contents]{LeaseService, "Fetch"}
	// Watch is a Server's stream.
	Watch = Method[Up, Down]{LeaseService, "Watch"}
)

// Method is a gRPC method, with the types of its messages.
type Method[Request, Reply any] struct{ Service, Name string }

func (m Method[Request, Reply]) path() string { return "/" + m.Service + "/" + m.Name }

// Call makes one attempt, which waits for the connection.
func (m Method[Request, Reply]) Call(ctx context.Context, conn *grpc.ClientConn, request Request) (reply Reply, err error) {
	err = conn.Invoke(ctx, m.path(), &request, &reply)
	return reply, err
}

// Open starts a stream.
func (m Method[Request, Reply]) Open(ctx context.Context, conn *grpc.ClientConn) (grpc.BidiStreamingClient[Request, Reply], error) {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, m.path())
	return &grpc.GenericClientStream[Request, Reply]{ClientStream: stream}, err
}

// Serve describes the method to a gRPC server.
func (m Method[Request, Reply]) Serve(handle func(context.Context, Request) (Reply, error)) grpc.MethodDesc {
	return grpc.MethodDesc{MethodName: m.Name, Handler: func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var request Request
		if err := decode(&request); err != nil {
			return nil, err
		}
		reply, err := handle(ctx, request)
		return &reply, err
	}}
}

// ServeStream is Serve for a stream.
func (m Method[Request, Reply]) ServeStream(handle func(grpc.BidiStreamingServer[Request, Reply]) error) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: m.Name, ClientStreams: true, ServerStreams: true, Handler: func(_ any, stream grpc.ServerStream) error {
		return handle(&grpc.GenericServerStream[Request, Reply]{ServerStream: stream})
	}}
}

// Pings find a connection that will never answer again. Safety does not depend on them.
const (
	pingEvery   = 10 * time.Second
	pingTimeout = 20 * time.Second
)

const codec pdrpc.Codec = "json"

// NewServer returns a gRPC server for these messages.
func NewServer() *grpc.Server {
	return grpc.NewServer(grpc.ForceServerCodec(codec), grpc.MaxRecvMsgSize(pdrpc.MaxMessage),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Nanosecond, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: time.Minute}))
}

// Dial returns a connection that keeps itself up.
func Dial(address string) (*grpc.ClientConn, error) {
	return pdrpc.Dial(address, codec, pingTimeout,
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingTimeout}),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
}
