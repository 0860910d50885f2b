// Package attach runs scenarios on a cluster that somebody else started, which a file describes.
// docs/attach.md is the manual of such files.
//
// Load returns a runtime that starts nothing. It adapts each plan, so that the system only
// connects and works under a key prefix. Its nodes take only the faults that the file lists. A
// run's visit sees each operation, and its changes list the keys and the faults in a journal.
// If the harness dies, a guard process undoes what the journal lists, and so does CleanSite.
package attach

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach/internal/pods"
	"github.com/stalemate-dev/stalemate/cluster/attach/internal/secret"
	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

const (
	maxFileSize = 1 << 20
	// keyPrefix begins every run's own prefix. HugeGraph's client reserves "stalemate_" for itself.
	keyPrefix = "stalemate0"
)

// Load reads a file. It reaches nothing, and each mistake has its line.
func Load(path string) (cluster.Attached, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	r, err := newRuntime(source{path, dir, text})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// runtime serves one run at a time.
type runtime struct {
	*file
	source source
	// site is what all runs share.
	site    cluster.Site
	tls     *tls.Config
	secrets secret.Hider
	// guardArgs are those of CleanAfterKill.
	guardArgs []string
	// pods is nil unless the file has them.
	pods *pods.Pods
	open atomic.Pointer[sandbox]

	mu      sync.Mutex
	planned []strike
}

var _ cluster.AbilityDeclarer = (*runtime)(nil)

func newRuntime(from source) (r *runtime, err error) {
	r = &runtime{source: from}
	if r.file, err = parse(from.Name, from.Dir, from.Text); err != nil {
		return nil, err
	}
	r.site = cluster.Site{Nodes: r.endpoints, Database: r.Graph, Dial: r.dial}
	if r.tls, err = r.tlsConfig(); err != nil {
		return nil, err
	}
	if p := r.Pods; p != nil {
		if r.pods, err = pods.New(p, r.path(p.Kubeconfig)); err != nil {
			return nil, err
		}
	}
	return r, r.Credentials.fill(&r.site, &r.secrets)
}

func (*runtime) Name() string { return "attach" }

func (r *runtime) File() string { return r.source.Name }

func (*runtime) Abilities() cluster.Abilities { return cluster.Abilities{} }

func (*runtime) Available(context.Context) error { return nil }

// Clean leaves the cluster alone. CleanSite is called only when the user, or a guard, asks for it.
func (*runtime) Clean(context.Context) ([]string, error) { return nil, nil }

func (r *runtime) Open(context.Context, *cluster.Workspace) (cluster.Sandbox, error) {
	s := &sandbox{runtime: r, changes: newChanges()}
	r.open.Store(s)
	return s, nil
}

// dial takes a pod's name for the address that the pod has now.
func (r *runtime) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	defer func() {
		if failed, ok := errors.AsType[*net.OpError](err); err != nil && (!ok || failed.Op != "dial") {
			err = &net.OpError{Op: "dial", Net: network, Err: err}
		}
	}()
	host, port, _ := net.SplitHostPort(address)
	i := slices.IndexFunc(r.endpoints, func(e cluster.Endpoint) bool { return e.Host == host })
	if i < 0 {
		return nil, fmt.Errorf("%s does not list %s", r.source.Name, host)
	} else if n := r.Nodes[r.endpoints[i].Name]; strings.HasPrefix(n.Address, ":") {
		pod, err := r.pods.Running(ctx, n.Pod)
		if err != nil {
			return nil, err
		}
		address = net.JoinHostPort(pod.Status.PodIP, port)
	}
	if r.tls == nil {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	config := r.tls.Clone()
	if config.ServerName == "" {
		config.ServerName = host
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, network, address)
}

// faultOn returns nil for a fault that the file does not list.
func (r *runtime) faultOn(s strike) fault.Fault {
	n := r.Nodes[s.Node]
	switch {
	case n == nil:
		return nil
	case r.Faults[s.Fault] != nil:
		return r.Faults[s.Fault].On(r.dir, strings.NewReplacer("{node}", s.Node, "{host}", n.host, "{pod}", r.podOf(s.Node)))
	case n.Pod == "" || !slices.Contains(r.Pods.Faults, s.Fault):
		return nil
	case s.Fault == kill:
		return r.pods.Kill(n.Pod)
	}
	return r.pods.Pause(n.Pod)
}

func (r *runtime) notListed(s strike) error {
	return fmt.Errorf("%s does not list the fault %s for %s", r.source.Name, s.Fault, s.Node)
}

func (r *runtime) plan(s strike) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.planned = appendNew(r.planned, s)
}

func appendNew(strikes []strike, s strike) []strike {
	if slices.Contains(strikes, s) {
		return strikes
	}
	return append(strikes, s)
}

// podOf is the name that a node's pod has now, if it has one.
func (r *runtime) podOf(node string) string {
	if r.pods == nil {
		return ""
	}
	return r.pods.NameNow(r.Nodes[node].Pod)
}

func (r *runtime) describe(ctx context.Context, s strike) (string, error) {
	effect, err := r.faultOn(s).Describe(ctx)
	if err != nil {
		return "", r.Nodes[s.Node].At.Errorf("%s %s is refused: %w", s.Fault, s.Node, err)
	}
	return fmt.Sprintf("%s %s: %s", s.Fault, s.Node, effect), nil
}

// Describe asks Kubernetes about the pods, and reaches nothing else.
func (r *runtime) Describe(ctx context.Context) (lines []string, err error) {
	for _, e := range r.endpoints {
		var addresses []string
		for _, port := range slices.Compact(slices.Sorted(maps.Values(e.Ports))) {
			addresses = append(addresses, net.JoinHostPort(e.Host, strconv.Itoa(int(port))))
		}
		line := fmt.Sprintf("%s: connects to %s", e.Name, strings.Join(addresses, ", "))
		if r.tls != nil {
			line += ", with TLS"
		}
		if name := r.Nodes[e.Name].Pod; name != "" {
			pod, err := r.pods.Running(ctx, name)
			if err != nil {
				return nil, r.Nodes[e.Name].At.Wrap(err)
			}
			line += fmt.Sprintf(" (pod %s/%s, at %s)", pod.Namespace, pod.Name, pod.Status.PodIP)
		}
		lines = append(lines, line)
	}
	lines = append(lines, "keys: each run writes, reads and then removes only those that begin with "+keyPrefix+" and ten random letters")
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.planned {
		if line, refusal := r.describe(ctx, s); refusal != nil {
			err = errors.Join(err, refusal)
		} else {
			lines = append(lines, line)
		}
	}
	if r.planned == nil {
		lines = append(lines, "faults: none")
	}
	return lines, err
}
