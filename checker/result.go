package checker

import (
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker/internal/timing"
)

// Verdict is the answer of one check, or of a whole run.
type Verdict string

// The verdicts. In a run's, Violated outranks Inconclusive, which outranks Held.
const (
	Held         Verdict = "held"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
)

// Result is a history's judgement, and marshals to result.json. Check leaves
// no list nil. Times are on the history's clock.
type Result struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	System   string `json:"system,omitempty"`
	Release  string `json:"release"`
	Build    string `json:"build,omitempty"`
	Runtime  string `json:"runtime"`
	Seed     int64  `json:"seed"`
	// Round is history.Header's.
	Round string `json:"round,omitempty"`
	// Dir and Known are the caller's to set.
	Dir     string  `json:"dir"`
	Verdict Verdict `json:"verdict"`
	Known   bool    `json:"known"`
	// StalenessNS is the smallest bound under which the history would pass
	// the staleness check, or nil when no bound would do.
	StalenessNS *int64 `json:"staleness_ns"`
	// StalenessAtLeast says that the search for the bound ran out of budget,
	// so that the true one may be higher.
	StalenessAtLeast bool      `json:"staleness_at_least,omitempty"`
	Findings         []Finding `json:"findings"`
	Faults           []Fault   `json:"faults"`
	Latency          []Latency `json:"latency"`
	Operations       int       `json:"operations"`
	// Damage is nil only in a result that an earlier release stored.
	Damage *Damage `json:"damage,omitempty"`
	// Checks has those that were asked for, then those that are always on.
	Checks []CheckResult `json:"checks"`
	// Reasons are sentences on what was inconclusive, even in a violated run.
	Reasons   []string        `json:"reasons"`
	Warnings  []string        `json:"warnings"`
	Counters  []Counter       `json:"counters"`
	Staleness []NodeStaleness `json:"staleness"`
	// Availability has an entry for each node of each rule of that check.
	Availability []NodeAvailability `json:"availability"`
	FaultLatency []FaultLatency     `json:"fault_latency"`
	// Audit is nil if the history has none. NoAudit says that the scenario left it out.
	Audit   *Audit `json:"audit,omitempty"`
	NoAudit bool   `json:"no_audit,omitempty"`
	// Excuses are the rules that were used.
	Excuses []Excuse `json:"excuses"`
	// ExcusedReads counts the reads that had to show less because of a damaged file.
	ExcusedReads int `json:"excused_reads,omitempty"`
	// SuspendedNS is how long the harness itself did not run.
	SuspendedNS int64 `json:"suspended_ns,omitempty"`
	// MachineTrouble is the first error which says that the machine ran short of
	// something, such as disk space, with no fault to inject that error.
	MachineTrouble string `json:"machine_trouble,omitempty"`
	// Initial is Options.Initial.
	Initial *string `json:"initial,omitempty"`
	// Generator is nil if no load was paced.
	Generator *Generator `json:"generator,omitempty"`
	// Benchmark is nil unless the run's load was large or deliberate.
	Benchmark *Benchmark `json:"benchmark,omitempty"`
	// Costs are not from the history, so Check leaves them out. The function Costs gives them.
	Costs []Cost `json:"costs,omitempty"`
}

type (
	// Percentiles sum up some lengths of time.
	Percentiles = timing.Percentiles
	// Latency sums up one kind of operation on one node.
	Latency = timing.Latency
	// FaultLatency is a Latency before, during and after one fault.
	FaultLatency = timing.FaultLatency
	// Generator says how well paced load kept to its schedule.
	Generator = timing.Generator
	// Benchmark has the figures of a run under load.
	Benchmark = timing.Benchmark
	// Caveat is a reason to doubt a Benchmark.
	Caveat = timing.Caveat
	// RateSearch is a search for the highest rate that keeps p99 within a limit.
	RateSearch = timing.RateSearch
	// RateTrial is one rate that a RateSearch tried.
	RateTrial = timing.RateTrial
	// TrialLatency is a Latency within a RateTrial.
	TrialLatency = timing.TrialLatency
)

// CheckResult is one check's part of a result.
type CheckResult struct {
	Name string `json:"name"`
	// Value is the staleness check's bound or "catch-up", or the isolation check's level.
	Value   string  `json:"value,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Keeps is the strongest level of isolation that the history keeps, or "none".
	Keeps string `json:"keeps,omitempty"`
	// Reason says why the check is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Always marks a check that is always on.
	Always bool `json:"always,omitempty"`
	// Judged counts the operations that could have broken the check.
	Judged int `json:"judged"`
	// Porcupine is nil for a check that has no porcupine model.
	Porcupine *Coverage `json:"porcupine,omitempty"`
}

// Coverage says how much of a check porcupine decided or checked again. An
// operation counts once for each key that it touches.
type Coverage struct {
	Keys       int `json:"keys"`
	OfKeys     int `json:"of_keys"`
	Operations int `json:"operations"`
	// OfOperations counts those on all OfKeys keys.
	OfOperations int `json:"of_operations"`
	// Witnesses counts the findings whose witness porcupine rejected too.
	Witnesses int `json:"witnesses"`
}

// Finding is the violations of one kind on one node that look alike, with the
// worst as example.
type Finding struct {
	Kind string `json:"kind"`
	// Anomaly is Adya's name for an isolation-anomaly, and Cycle its edges, if it is one.
	Anomaly string `json:"anomaly,omitempty"`
	Cycle   []Edge `json:"cycle,omitempty"`
	// Check is the check that found it.
	Check string `json:"check,omitempty"`
	Node  string `json:"node"`
	// Role is the node's, if the history's header gives one.
	Role string `json:"role,omitempty"`
	Key  string `json:"key"`
	// Count is the number of offending operations. A scan counts once.
	Count int `json:"count"`
	// CountAtLeast says that the search for more of them was given up.
	CountAtLeast bool `json:"count_at_least,omitempty"`
	// Audit says that the audit found it, and no step did.
	Audit bool `json:"audit,omitempty"`
	// Lost says that the write which the example missed is gone for good, and not merely late.
	Lost bool `json:"lost,omitempty"`
	// Unsent counts the operations that were never sent, behind one that never returned.
	Unsent int `json:"unsent,omitempty"`
	// By lists the kinds of read that showed it: get, scan or both.
	By []string `json:"by,omitempty"`
	// Steps names the offending operations that were scripted, such as
	// "get secondary-0 k #2" for the second step with those words. A step has the
	// same name in every run of a scenario.
	Steps []string `json:"steps,omitempty"`
	// Keys counts those that were lost or read wrongly, and Members the appended values that were.
	Keys    int `json:"keys,omitempty"`
	Members int `json:"members,omitempty"`
	// Signature tells apart findings of one kind that probably have different causes. It
	// names no key and no time, so one bug has the same signature in every run.
	Signature string `json:"signature,omitempty"`
	// MissingKeys and OfKeys size a scan that lacked several keys: how many it
	// lacked, and how many it should have had.
	MissingKeys int `json:"missing_keys,omitempty"`
	OfKeys      int `json:"of_keys,omitempty"`
	// Op is the id of the witness's offending operation.
	Op int64 `json:"op,omitempty"`
	// Ops are the ids of the witness, which has the faults and steps that came
	// just before the offending operation as well as those that prove it wrong.
	Ops     []int64 `json:"ops"`
	Message string  `json:"message"`
	// Known is the caller's to set.
	Known bool `json:"known"`
	// Witness is in order of call.
	Witness []WitnessLine `json:"witness"`
}

// WitnessLine is one operation of a witness, in words. Its text comes from the
// history, so a view must escape it.
type WitnessLine struct {
	ID   int64 `json:"id"`
	Call int64 `json:"call"`
	// At is the call's time of day, or zero if the history does not say when it started.
	At time.Time `json:"at,omitzero"`
	// Return is nil if the operation never returned.
	Return *int64 `json:"return"`
	Node   string `json:"node"`
	// Action is such as "put k = 2", Result such as "ok", "1" or "absent", and
	// Note such as "expected 2".
	Action string `json:"action"`
	Result string `json:"result"`
	Note   string `json:"note,omitempty"`
}

// Fault is a fault, or its undoing.
type Fault struct {
	ID     int64    `json:"id"`
	Op     string   `json:"op"`
	Node   string   `json:"node"`
	Peer   string   `json:"peer,omitempty"`
	Args   []string `json:"args,omitempty"`
	Call   int64    `json:"call"`
	Undoes int64    `json:"undoes,omitempty"`
	Landed bool     `json:"landed"`
	Proof  string   `json:"proof"`
	Error  string   `json:"error,omitempty"`
}

// Counter is the last value that a node gave for one of its counters.
type Counter struct {
	Node  string `json:"node"`
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// NodeStaleness is how stale one node's reads were, counted from their calls.
type NodeStaleness struct {
	Node  string `json:"node"`
	Reads int    `json:"reads"`
	// StalenessNS is the worst read's, or nil if no bound would do for it. The
	// percentiles and the series leave such reads out.
	StalenessNS *int64 `json:"staleness_ns"`
	P50NS       int64  `json:"p50_ns"`
	P99NS       int64  `json:"p99_ns"`
	// Series has a point for each of up to 100 equal spans in which the node was read.
	Series []StalenessPoint `json:"series"`
}

// StalenessPoint sums up the reads called in the span that begins at AtNS.
type StalenessPoint struct {
	AtNS  int64 `json:"at_ns"`
	Reads int   `json:"reads"`
	P50NS int64 `json:"p50_ns"`
	P99NS int64 `json:"p99_ns"`
	MaxNS int64 `json:"max_ns"`
}

// NodeAvailability is what one rule of the availability check saw of one node.
type NodeAvailability struct {
	Node string `json:"node"`
	// MaxNS is the longest outage that the rule allows.
	MaxNS           int64 `json:"max_ns"`
	Outages         int   `json:"outages"`
	LongestOutageNS int64 `json:"longest_outage_ns"`
	Probes          int   `json:"probes"`
	// ProbeIntervalNS is the median time from one probe to the next. An outage
	// shorter than LongestGapNS may have gone unseen.
	ProbeIntervalNS int64 `json:"probe_interval_ns"`
	LongestGapNS    int64 `json:"longest_gap_ns"`
}

const maxReasons = 10

func (r *Result) addReason(what, cause string) {
	if len(r.Reasons) < maxReasons {
		r.Reasons = append(r.Reasons, strings.TrimSuffix(withCause(what, cause), ".")+".")
	}
}

func withCause(what, cause string) string {
	if cause == "" {
		return what
	}
	return what + ": " + cause
}

// withdraw takes back every verdict, finding and measure of staleness.
func (r *Result) withdraw(reason string) {
	r.Verdict, r.Reasons, r.Findings = Inconclusive, []string{reason}, r.Findings[:0]
	r.StalenessNS, r.Staleness = nil, r.Staleness[:0]
	for i := range r.Checks {
		r.Checks[i] = CheckResult{Name: r.Checks[i].Name, Verdict: Inconclusive, Reason: "the history is void"}
	}
}
