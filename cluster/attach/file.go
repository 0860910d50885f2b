package attach

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach/internal/pods"
	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

const maxNodes = 64

// The faults that a file can list.
const (
	kill      = "kill"
	pause     = "pause"
	partition = "partition"
)

var nodeName = regexp.MustCompile(`^([a-z][a-z0-9_-]*)-\d+$`)

// file is what --attach names. docs/attach.md describes its fields.
type file struct {
	At          tree.Pos
	System      string                     `yaml:"system"`
	Release     string                     `yaml:"release"`
	Graph       string                     `yaml:"graph"`
	Nodes       map[string]*nodeEntry      `yaml:"nodes"`
	TLS         *tlsEntry                  `yaml:"tls"`
	Credentials credentials                `yaml:"credentials"`
	Pods        *pods.Settings             `yaml:"pods"`
	Faults      map[string]*fault.Commands `yaml:"faults"`

	// dir is the file's folder, and endpoints are its nodes in order.
	dir       string
	endpoints []cluster.Endpoint
}

type nodeEntry struct {
	At      tree.Pos
	Address string            `yaml:"address"`
	Pod     string            `yaml:"pod"`
	Ports   map[string]uint16 `yaml:"ports"`

	host string
}

func parse(name, dir, text string) (*file, error) {
	root, err := tree.Parse(name, text)
	if err != nil {
		return nil, err
	}
	f := &file{dir: dir}
	if err := (tree.Decoder{ExactKeys: true}).Decode(root, f); err != nil {
		return nil, err
	}
	if f.System == "" || len(f.Nodes) == 0 || len(f.Nodes) > maxNodes {
		return nil, root.Errorf(`a file for --attach needs "system:", and "nodes:" with 1 to %d of them`, maxNodes)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Nodes)) {
		if err := f.addEndpoint(name); err != nil {
			return nil, root.Get("nodes").Nearest(name).Wrap(err)
		}
	}
	return f, cmp.Or(f.checkPods(), f.checkCommands(root))
}

func (f *file) addEndpoint(name string) error {
	n, role := cmp.Or(f.Nodes[name], new(nodeEntry)), nodeName.FindStringSubmatch(name)
	host, port, err := net.SplitHostPort(n.Address)
	number, bad := strconv.ParseUint(port, 10, 16)
	switch n.host = cmp.Or(host, n.Pod); {
	case role == nil:
		return fmt.Errorf("%.50q is not a node's name; write its role and a number, in lower case, as in server-0", name)
	case err != nil || bad != nil || number == 0 || n.host == "" || strings.ContainsAny(n.host, "/@ "):
		return fmt.Errorf(`%s needs "address: HOST:PORT", with no scheme and no user; a node with "pod:" may leave out the host`, name)
	case n.Pod != "" && f.Pods == nil:
		return fmt.Errorf(`%s names a pod, so the file needs "pods:"`, name)
	}
	ports := map[string]uint16{"": uint16(number)}
	for name, port := range n.Ports {
		ports[strings.ToLower(name)] = port
	}
	node := history.Node{Name: name, Role: role[1], Release: f.Release, SelfRefreshing: true}
	f.endpoints = append(f.endpoints, cluster.Endpoint{Node: node, Host: n.host, Ports: ports})
	return nil
}

func (f *file) checkPods() (err error) {
	p := f.Pods
	if p == nil {
		return nil
	}
	for i, name := range p.Faults {
		if p.Faults[i], err = spell.Pick("fault of pods", name, kill, pause); err != nil {
			return p.At.Wrap(err)
		}
	}
	return p.Check()
}

func (f *file) checkCommands(root *tree.Node) error {
	byFault := map[string]*fault.Commands{}
	for _, written := range slices.Sorted(maps.Keys(f.Faults)) {
		c, at := f.Faults[written], root.Get("faults").Nearest(written)
		name, err := spell.Pick("fault", written, kill, pause, partition)
		switch {
		case err != nil:
			return at.Wrap(err)
		case c == nil || len(c.Inject) == 0 || len(c.Prove) == 0 || len(c.Undo) == 0:
			return at.Errorf(`%s needs "inject:", "prove:" and "undo:", each a list of words`, name)
		case byFault[name] != nil || f.Pods != nil && slices.Contains(f.Pods.Faults, name):
			return at.Errorf("%s is listed twice", name)
		}
		byFault[name] = c
	}
	f.Faults = byFault
	return nil
}
