package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const (
	minLease                   = 100 * time.Millisecond
	maxLease                   = time.Hour
	minEcho                    = time.Millisecond
	minClockRate, maxClockRate = 0.5, 2.0
	// With a shorter time-out, a busy machine would cause elections that no fault explains.
	minElection = 150 * time.Millisecond
	maxElection = 500 * time.Millisecond
)

func invalid(err error, setting ...string) error {
	return &cluster.InputError{Setting: setting, Err: err}
}

func parseTiming(s launch.Protocol) (t node.Timing, err error) {
	t.Lease, t.Echo, t.Window = s.Times()
	t.Election = min(max(t.Lease/24, minElection), maxElection)
	t.ClockRate = *cmp.Or(s.ClockRate, new(1.0))
	switch {
	case !(t.ClockRate >= minClockRate && t.ClockRate <= maxClockRate):
		err = invalid(fmt.Errorf("clock-rate is %v; the limit is %v to %v", t.ClockRate, minClockRate, maxClockRate), "clock-rate")
	case t.Lease < minLease || t.Lease > maxLease:
		err = invalid(fmt.Errorf("lease is %s; the limit is %s to %s", t.Lease, minLease, maxLease), "lease")
	case t.Echo < minEcho || t.Echo >= t.Lease:
		err = invalid(fmt.Errorf("echo is %s; it must be at least %s, and less than the lease, %s", t.Echo, minEcho, t.Lease), "echo")
	case t.Window >= t.Lease-t.Echo:
		err = invalid(fmt.Errorf("window is %s; an Alive may wait that long, so it must be less than lease minus echo, %s", t.Window, t.Lease-t.Echo), "window")
	}
	return t, err
}

func parseFlaw(name *string) (flaw.Flaw, error) {
	const none flaw.Flaw = "none"
	if name == nil {
		return "", nil
	}
	found, err := spell.Pick("flaw", *name, append(slices.Clone(flaw.All), none)...)
	if err != nil {
		return "", invalid(err, "flaw")
	} else if found == none {
		return "", nil
	}
	return found, nil
}

func parseVersions(written map[string]string) (versions map[string]node.Version, err error) {
	versions = map[string]node.Version{}
	for _, pd := range slices.Sorted(maps.Keys(written)) {
		versions[pd], err = spell.Pick("version", written[pd], node.New, node.Old, node.OldUntilRestart)
		if err != nil {
			return nil, invalid(err, "nodes", pd, "version")
		}
	}
	return versions, nil
}
