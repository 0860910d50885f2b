package hugegraph

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/history"
)

// leaseSetting is one of the protocol's times. A user's build is given it wherever
// the user's own flags and configuration have its placeholder.
type leaseSetting struct {
	name            string
	given           bool
	value, proposed time.Duration
}

func (l leaseSetting) placeholder() string { return "{" + l.name + "-ms}" }

func (s *settings) leaseSettings() []leaseSetting {
	lease, echo, window := s.Times()
	proposedLease, proposedEcho, proposedWindow := launch.Protocol{}.Times()
	return []leaseSetting{
		{"lease", s.Lease != nil, lease, proposedLease},
		{"echo", s.Echo != nil, echo, proposedEcho},
		{"window", s.Window != nil, window, proposedWindow},
	}
}

// fillLease replaces the placeholders in a node's options.
func (s *settings) fillLease(o jvm.Options) {
	var pairs []string
	for _, l := range s.leaseSettings() {
		pairs = append(pairs, l.placeholder(), strconv.FormatInt(l.value.Milliseconds(), 10))
	}
	fill := strings.NewReplacer(pairs...)
	for i, flag := range o.Flags {
		o.Flags[i] = fill.Replace(flag)
	}
	for _, config := range []map[string]string{o.Config, o.Graph} {
		for key, value := range config {
			config[key] = fill.Replace(value)
		}
	}
}

// checkLease turns down the protocol's settings unless a build can be taken to follow them:
// it is given the value, or the value is the proposal's and the user maps its counters.
func (s *settings) checkLease(source jvm.Source) error {
	if s.Flaw != nil || s.ClockRate != nil || len(s.versions()) > 0 {
		return cluster.Unsupported("flaw, clock-rate and a PD's version are settings of --release reference alone")
	}
	built := slices.DeleteFunc(s.nodes(), func(n history.Node) bool { return s.options(n, source).Source.Build == "" })
	for _, l := range s.leaseSettings() {
		passedOn := slices.ContainsFunc(built, func(n history.Node) bool {
			o := s.options(n, source)
			texts := slices.Concat(o.Flags, slices.Collect(maps.Values(o.Config)), slices.Collect(maps.Values(o.Graph)))
			return strings.Contains(strings.Join(texts, " "), l.placeholder())
		})
		switch {
		case !l.given, passedOn, len(built) > 0 && l.value == l.proposed && s.mapsCounters():
		case len(built) == 0:
			return cluster.Unsupported("%s is a setting of --release reference, or of a --build that has the lease", l.name)
		default:
			return cluster.Unsupported("nothing gives cluster.%s to the build; if it has the lease, put %s in its config, graph or flags", l.name, l.placeholder())
		}
	}
	return nil
}
