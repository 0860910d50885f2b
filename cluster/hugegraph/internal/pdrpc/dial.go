package pdrpc

import (
	"encoding/json"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	// MaxMessage is the most bytes that either end receives at once.
	MaxMessage = 256 << 20
	// Redial is the pause before a connection or a call is tried again. gRPC's
	// default would go on failing for seconds after a restart.
	Redial = 50 * time.Millisecond
)

// Codec passes a *Message as it is, and anything else as JSON. Its text is the
// content type that it announces, which must be "proto" for HugeGraph.
type Codec string

// Name implements encoding.Codec.
func (c Codec) Name() string { return string(c) }

// Marshal implements encoding.Codec.
func (Codec) Marshal(v any) ([]byte, error) {
	if encoded, ok := v.(*Message); ok {
		return *encoded, nil
	}
	return json.Marshal(v)
}

// Unmarshal implements encoding.Codec.
func (Codec) Unmarshal(data []byte, v any) error {
	if encoded, ok := v.(*Message); ok {
		*encoded = slices.Clone(data)
		return nil
	}
	return json.Unmarshal(data, v)
}

// Dial returns a connection that keeps itself up, takes no proxy, and repeats no call.
func Dial(address string, codec Codec, connectTimeout time.Duration, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	redial := backoff.Config{BaseDelay: Redial, Multiplier: 1, MaxDelay: Redial}
	return grpc.NewClient("passthrough:///"+address, append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: connectTimeout}),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(codec), grpc.MaxCallRecvMsgSize(MaxMessage)))...)
}
