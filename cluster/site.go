package cluster

import (
	"context"
	"net"
	"net/http"

	"github.com/stalemate-dev/stalemate/history"
)

// Attached is a Runtime whose nodes somebody else started. Its sandbox adds only the nodes that
// are there, and starts nothing on them.
type Attached interface {
	Runtime
	// File is the path of what describes the cluster.
	File() string
	// Adapt turns a plan into one that only connects, and admits only the faults that are allowed.
	Adapt(system System, plan Plan) (Plan, error)
	// Describe lists all that the plans so far would touch.
	Describe(ctx context.Context) ([]string, error)
}

// Attachable is a Plan that can work on a cluster which is already up.
type Attachable interface {
	// Attach returns a plan whose cluster uses only keys that have the site's prefix, and removes
	// them as it closes. It admits no operation that could touch anything else.
	Attach(site *Site) (Plan, error)
}

// Site is a cluster that is already up, as one run may use it.
type Site struct {
	Nodes []Endpoint
	// Prefix is letters, digits and _, and no other run has it.
	Prefix string
	// Database names the part of the system to work in, such as a graph. It is empty for the usual one.
	Database string
	// User and Password, or else Token, may be empty.
	User, Password, Token string
	// Dial reaches an endpoint's host, with TLS if the site has it. Its errors are *net.OpError, of "dial".
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Redact takes the secrets out of text that came from a node or a program.
	Redact func(string) string
	// Restore undoes the faults that are in force.
	Restore func(context.Context) error
}

// Endpoint is a node of a Site.
type Endpoint struct {
	history.Node
	Host string
	// Ports are by name. That of a node's first port is empty.
	Ports map[string]uint16
}

// SignIn gives a request the site's credentials, and no others.
func (s *Site) SignIn(header http.Header) {
	if s.Token != "" {
		header.Set("Authorization", "Bearer "+s.Token)
	} else if s.User != "" {
		(&http.Request{Header: header}).SetBasicAuth(s.User, s.Password)
	}
}

// FaultTaker is a Node that injects and undoes each of its faults in a way of its own.
type FaultTaker interface {
	// Inject and Undo take a fault's verb, and return what showed that they worked.
	Inject(ctx context.Context, fault string) (proof string, err error)
	Undo(ctx context.Context, fault string) (proof string, err error)
}
