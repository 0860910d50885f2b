package hugegraph

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/history"
)

func TestABuildTakesTheLeaseOnlyIfItIsPassedOn(t *testing.T) {
	build := jvm.Source{Build: "/own"}
	for _, c := range []struct {
		window time.Duration
		server nodeSettings
		source jvm.Source
		want   string
	}{
		{6 * time.Second, nodeSettings{Flags: []string{"-Dw={window-ms}"}}, build, "<nil>"},
		{6 * time.Second, nodeSettings{Flags: []string{"-Dw={window-ms}"}}, jvm.Source{Release: "1.5.0"}, "a --build that has the lease"},
		{6 * time.Second, nodeSettings{Counters: map[string]string{"frames": "f"}}, build, "put {window-ms} in its config"},
		{200 * time.Millisecond, nodeSettings{Counters: map[string]string{"frames": "f"}}, build, "<nil>"},
		{200 * time.Millisecond, nodeSettings{}, build, "nothing gives cluster.window"},
	} {
		s := settings{PDs: 1, Stores: 1, Servers: 1, Server: c.server}
		s.Window = &c.window
		if got := fmt.Sprint(s.checkLease(c.source)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	s, options := settings{}, jvm.Options{Flags: []string{"-Dl={lease-ms},{echo-ms},{window-ms}"}}
	s.fillLease(options)
	if options.Flags[0] != "-Dl=12000,1000,200" {
		t.Errorf("got %s", options.Flags[0])
	}
}

func TestCountersCountFromTheFirstStep(t *testing.T) {
	mapped, err := nodeSettings{Counters: map[string]string{"frames": "f_total", "gone": "g"}, Gauges: map[string]string{"lag": "l"}}.mappedCounters()
	got := countersBetween(mapped, "f_total 5\nl 9\n", "f_total 12\nl 2\n")
	if want := []history.Counter{{Name: "frames", Value: 7}, {Name: "lag", Value: 2}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v: %v", got, want, err)
	}
}
