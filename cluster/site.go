package cluster

import (
	"context"
	"net"
	"net/http"
	"time"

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
	// Describe lists all that the plans so far would touch. It fails if a run would be refused.
	Describe(ctx context.Context) ([]string, error)
	// CleanSite undoes the faults, and removes the keys, of the runs that have ended. It describes each thing.
	CleanSite(ctx context.Context, find SystemFinder, progress Progress) ([]string, error)
	// CleanAfterKill gives the arguments with which this binary calls CleanSite. It is run with them if a run is killed.
	CleanAfterKill(args ...string)
}

// SystemFinder returns the system that has a name, or that a system file describes.
type SystemFinder func(nameOrFile string) (System, error)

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
	// Redact takes the secrets out of text. Visit does that for each reply, so a system needs it
	// only for text that it cuts short, or writes to a log.
	Redact func(string) string
	// AddSecret tells Redact of a secret that the run has obtained, such as a session's token.
	AddSecret func(string)
	// Memo is the system's to fill in, before its first write.
	Memo *Memo
	// Cleaning says that the plan stands in for a run that has ended, whose Prefix and Memo it has.
	// Its cluster is only started and closed.
	Cleaning bool
	// Visit is set before Plan.Start.
	Visit Visit
}

// Memo is what a system needs to know in order to remove a run's keys after that run has ended.
type Memo struct {
	// System is for a SystemFinder.
	System string
	Values map[string]string
}

// Visit keeps track of what one run does on a Site. The keys that it sees lack the site's prefix.
type Visit interface {
	// Do has do perform an operation. It notes the keys that are written, and takes the secrets out of the reply.
	Do(ctx context.Context, req Request, do func(context.Context, Request) Reply) Reply
	// Abandon says why nothing that the run records is evidence. No later operation is sent.
	Abandon(why error)
	// Leave undoes the faults in force, and removes the run's keys. If a write's outcome is unknown,
	// it waits for patience, and removes that key again. The error names the keys that may remain.
	Leave(ctx context.Context, patience time.Duration, remove KeyRemover) error
}

// KeyRemover removes keys, which need not exist. It returns those that may be left, and one cause.
type KeyRemover func(ctx context.Context, keys []string) (left []string, cause error)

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
