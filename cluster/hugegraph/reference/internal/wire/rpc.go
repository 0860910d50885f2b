package wire

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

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

// Proto is an encoded protocol buffer, for the calls that are HugeGraph's own.
type Proto []byte

type codec struct{}

func (codec) Name() string { return "json" }

func (codec) Marshal(v any) ([]byte, error) {
	if encoded, ok := v.(*Proto); ok {
		return *encoded, nil
	}
	return json.Marshal(v)
}

func (codec) Unmarshal(data []byte, v any) error {
	if encoded, ok := v.(*Proto); ok {
		*encoded = slices.Clone(data)
		return nil
	}
	return json.Unmarshal(data, v)
}

const (
	maxMessage = 256 << 20
	// Redial is the pause before a connection or a call is tried again.
	Redial = 50 * time.Millisecond
)

// Pings find a connection that will never answer again. Safety does not depend on them.
const (
	pingEvery   = 10 * time.Second
	pingTimeout = 20 * time.Second
)

// NewServer returns a gRPC server for these messages.
func NewServer() *grpc.Server {
	return grpc.NewServer(grpc.ForceServerCodec(codec{}), grpc.MaxRecvMsgSize(maxMessage),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Nanosecond, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: time.Minute}))
}

// Dial returns a connection that keeps itself up.
func Dial(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: Redial, Multiplier: 1, MaxDelay: Redial}, MinConnectTimeout: pingTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingTimeout}),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(codec{}), grpc.MaxCallRecvMsgSize(maxMessage), grpc.WaitForReady(true)))
}
