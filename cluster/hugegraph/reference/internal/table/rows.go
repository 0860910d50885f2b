package main

import (
	"fmt"
	"math"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// The proposal's figures that are targets.
const (
	lease         = 12 * time.Second
	window        = 200 * time.Millisecond
	visibleP50    = 8200 * time.Microsecond
	visibleP99    = 16800 * time.Microsecond
	fenceSlack    = 50 * time.Millisecond
	freshOnHeal   = 190 * time.Millisecond
	freshOnWake   = 80 * time.Millisecond
	afterKill     = 2400 * time.Millisecond
	afterTransfer = 390 * time.Millisecond
)

// row is one experiment of the proposal.
type row struct {
	scenario, published string
	// measure says what the run showed, and whether that is as good as published.
	measure func(*run) (figure string, met bool)
	// alone says that another run beside it would spoil its figure.
	alone bool
	// probe is a step to put first, and idles replaces them all with a sleep of -idle
	// between two lists, so that no DDL is counted.
	probe string
	idles bool
}

func (r row) name() string { return "hugegraph/" + r.scenario }

var rows = []row{
	{scenario: "ddl-latency", published: "visible in p50 8.2 ms, p99 16.8 ms", measure: latency, alone: true},
	{scenario: "ddl-burst", published: "50 to 51 frames a Server, no 503, all listed", measure: burst, alone: true},
	{scenario: "idle", published: "one echo and one Alive a second; no frames, no KV traffic", measure: idling, idles: true},
	{scenario: "pd-leader-kill", published: "streams back in 2.4 s, none fenced", measure: election(afterKill)},
	{scenario: "pd-leader-transfer", published: "streams back in 0.39 s, none fenced", measure: election(afterTransfer)},
	{scenario: "frozen-server", published: "503 on resume, fresh 80 ms later", measure: frozenServer},
	{scenario: "half-open-link", published: "fenced at echo + 12.001 s, fresh 190 ms after the link returns", measure: halfOpen, probe: "start scan nodes=server-1 every=2ms"},
	{scenario: "ddl-during-handshake", published: "no change lost", measure: nothingLost},
	{scenario: "graph-opened-late", published: "no change lost", measure: nothingLost},
	{scenario: "frozen-first-leader", published: "failed: no leader for 11 s, all fenced for 0.6 to 1.8 s", measure: frozenLeader},
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

// percentile is by nearest rank.
func percentile(sorted []time.Duration, p float64) time.Duration {
	return sorted[int(math.Ceil(p*float64(len(sorted))))-1]
}

func latency(r *run) (string, bool) {
	waits, all := r.lengths("visible")
	if len(waits) < all || all == 0 {
		return fmt.Sprintf("%d of %d changes did not show in time", all-len(waits), all), false
	}
	p50, p99 := percentile(waits, 0.5), percentile(waits, 0.99)
	return fmt.Sprintf("p50 %s, p99 %s, of %d", ms(p50), ms(p99), all), p50 <= visibleP50 && p99 <= visibleP99
}

func burst(r *run) (string, bool) {
	var first, last int64 = math.MaxInt64, 0
	created := 0
	for _, op := range r.of(history.Create) {
		if first, last = min(first, op.Call), max(last, *op.Return); op.Outcome == history.OK {
			created++
		}
	}
	listed := map[string]int{}
	for _, op := range r.of(history.Scan) {
		listed[op.Node] = len(op.Items)
	}
	fewest := created
	for _, n := range listed {
		fewest = min(fewest, n)
	}
	length := time.Duration(max(0, last-first))
	figure := fmt.Sprintf("%d creates in %s, %d listed everywhere, %d answers of 503", created, seconds(length), fewest, r.refusals())
	frames, kept := r.most("frames")
	if kept {
		figure += fmt.Sprintf(", at most %d frames a Server", frames)
	}
	// One frame opens the first window, and one closes each.
	return figure, kept && frames <= 1+int64((length+window-1)/window) && fewest == created && r.refusals() == 0
}

func idling(r *run) (string, bool) {
	var length time.Duration
	for _, op := range r.ops {
		length = max(length, time.Duration(op.Call-r.ops[0].Call))
	}
	bytes, _ := r.most("link-bytes-sent")
	figure := fmt.Sprintf("in %.0f s a Server sent %d bytes", length.Seconds(), bytes)
	echoes, kept := r.most("echoes")
	if !kept {
		return figure, false
	}
	alives, _ := r.most("alives")
	frames, _ := r.most("frames")
	reads, _ := r.most("kv-reads")
	writes, _ := r.most("kv-writes")
	return fmt.Sprintf("%s: %d echoes, %d Alives, %d frames, %d KV reads, %d KV writes", figure, echoes, alives, frames, reads, writes), frames+reads+writes == 0
}

// fencing says whether any Server was fenced, by its own count or by a client's.
func fencing(r *run) (string, bool) {
	if fenced, _ := r.most("fenced-ms"); fenced > 0 || r.refusals() > 0 {
		return fmt.Sprintf("fenced for %d ms, %d answers of 503", fenced, r.refusals()), false
	}
	return "none fenced", true
}

func election(published time.Duration) func(*run) (string, bool) {
	return func(r *run) (string, bool) {
		figure, unfenced := fencing(r)
		figure += ", at most " + seconds(r.longestWithout(history.Put)) + " between DDLs"
		down, kept := r.most("no-stream-ms")
		if back := time.Duration(down) * time.Millisecond; kept {
			return "streams back in " + seconds(back) + ", " + figure, unfenced && back <= published
		}
		return figure, false
	}
}

func frozenLeader(r *run) (string, bool) {
	figure, unfenced := fencing(r)
	if waits, _ := r.lengths("await-leader"); len(waits) > 0 {
		figure = "no leader for " + seconds(waits[0]) + ", " + figure
	}
	return figure + ", at most " + seconds(r.longestWithout(history.Put)) + " between DDLs", unfenced
}

// freshness is the wait for a current answer after a fault is undone.
func freshness(r *run, undo history.Kind, target time.Duration) (string, bool) {
	waits, all := r.lengths("fresh-after-" + undo)
	if len(waits) == 0 || len(waits) < all {
		return "not fresh again", false
	}
	longest := waits[len(waits)-1]
	return "fresh in " + ms(longest), longest <= target
}

func frozenServer(r *run) (string, bool) {
	figure, met := freshness(r, "resume", freshOnWake)
	return fmt.Sprintf("%d answers of 503, %s", r.refusals(), figure), met
}

// halfOpen takes the time of the first 503 from the Server, which alone knows
// when it sent the echo.
func halfOpen(r *run) (string, bool) {
	figure, met := freshness(r, "unstall", freshOnHeal)
	micros, _ := r.most("fenced-after-us")
	if micros == 0 {
		return "never fenced, " + figure, false
	}
	after := time.Duration(micros) * time.Microsecond
	return fmt.Sprintf("first 503 at echo + %.3f s, %s", after.Seconds(), figure), met && after <= lease+fenceSlack
}

func nothingLost(r *run) (string, bool) {
	if r.Verdict == "held" {
		return "no change lost", true
	}
	return "see the verdict", false
}
