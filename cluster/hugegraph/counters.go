package hugegraph

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/metrics"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	linkBytesCounter = "link-bytes-sent"
	// metricsTimeout is spent in full on a node that a run leaves paused.
	metricsTimeout = 10 * time.Second
)

var counterName = regexp.MustCompile(`^[A-Za-z][\w.-]{0,63}$`)

// mappedCounter is a metric under the name that the user gave it.
type mappedCounter struct {
	metrics.Selector
	// gauge says that its last value counts, and not how much it grew.
	gauge bool
}

// mappedCounters returns those of one layer of settings, by name.
func (n nodeSettings) mappedCounters(path ...string) (map[string]mappedCounter, error) {
	all := map[string]mappedCounter{}
	for _, field := range []struct {
		name      string
		selectors map[string]string
	}{{"counters", n.Counters}, {"gauges", n.Gauges}} {
		for _, written := range slices.Sorted(maps.Keys(field.selectors)) {
			name := strings.ToLower(written)
			selector, err := metrics.Parse(field.selectors[written])
			if _, twice := all[name]; twice || name == linkBytesCounter {
				err = fmt.Errorf("there is already a counter named %s", name)
			} else if !counterName.MatchString(name) {
				err = fmt.Errorf("%.80q cannot be a counter's name: use a letter, then at most 63 letters, digits and _ . -", written)
			}
			if err != nil {
				return nil, invalid(err, slices.Concat(path, []string{field.name, written})...)
			}
			all[name] = mappedCounter{selector, field.name == "gauges"}
		}
	}
	return all, nil
}

// mappedCounters returns a node's, on top of its role's.
func (s *settings) mappedCounters(n history.Node) map[string]mappedCounter {
	all := map[string]mappedCounter{}
	for _, layer := range s.layers(n) {
		own, _ := layer.mappedCounters() // check has tried it
		maps.Copy(all, own)
	}
	return all
}

func (s *settings) mapsCounters() bool {
	return slices.ContainsFunc(s.nodes(), func(n history.Node) bool { return len(s.mappedCounters(n)) > 0 })
}

// meter reads one node's metrics as counters.
type meter struct {
	client   *client.Client
	member   *topology.Member
	counters map[string]mappedCounter
	// atStart is the page that life gave before the first step.
	atStart string
	life    *cluster.Process
}

// startMeters notes where each node's counters stand. A stand-in has counters of its own.
func (r *running) startMeters(ctx context.Context) (err error) {
	r.meters = map[string]*meter{}
	for _, n := range r.plan.nodes {
		m := &meter{client: r.client, member: r.topology.Member(n.Name), counters: r.plan.settings.mappedCounters(n)}
		if len(m.counters) == 0 || r.plan.onStandIn {
			continue
		}
		if m.atStart, err = m.client.Metrics(ctx, m.member); err != nil {
			return fmt.Errorf("%s gives no metrics: %w", n.Name, err)
		}
		m.life, r.meters[n.Name] = m.member.Process(), m
	}
	return nil
}

// read leaves out a counter that the node does not give, so that it is never taken for 0.
func (m *meter) read(ctx context.Context) []history.Counter {
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	page, err := m.client.Metrics(ctx, m.member)
	if err != nil {
		return nil
	}
	if m.member.Process() != m.life { // a restart began again from 0
		return countersBetween(m.counters, "", page)
	}
	return countersBetween(m.counters, m.atStart, page)
}

func countersBetween(mapped map[string]mappedCounter, first, last string) (counters []history.Counter) {
	for _, name := range slices.Sorted(maps.Keys(mapped)) {
		value, found := mapped[name].Read(last)
		before, _ := mapped[name].Read(first)
		if !mapped[name].gauge {
			value -= before
		}
		if found {
			counters = append(counters, history.Counter{Name: name, Value: int64(math.Round(value))})
		}
	}
	return counters
}
