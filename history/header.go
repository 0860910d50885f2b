package history

import "time"

// Header is a history's optional first line, which describes the run.
type Header struct {
	Format int `json:"format"`
	// Stalemate is the version that recorded the history.
	Stalemate string `json:"stalemate,omitempty"`
	Scenario  string `json:"scenario,omitempty"`
	About     string `json:"about,omitempty"`
	System    string `json:"system,omitempty"`
	// Release is empty when the run tested the user's own Build.
	Release string `json:"release,omitempty"`
	Build   string `json:"build,omitempty"`
	Runtime string `json:"runtime,omitempty"`
	// Machine describes the one that the harness ran on.
	Machine string    `json:"machine,omitempty"`
	Seed    int64     `json:"seed"`
	Started time.Time `json:"started,omitzero"`
	// Round is the same in the runs that took turns with each other, and otherwise empty.
	Round string `json:"round,omitempty"`
	// Caveat is what a reader of the result must know about the software.
	Caveat string `json:"caveat,omitempty"`
	// Command repeats the run.
	Command string `json:"command,omitempty"`
	// Checks are the scenario's, each as NAME=VALUE with the value in YAML.
	Checks []string `json:"checks,omitempty"`
	// Promised says that the scenario named no checks, so Checks are the system's own promise.
	Promised bool `json:"promised,omitempty"`
	// NoAudit says that the scenario left the audit out.
	NoAudit bool   `json:"no_audit,omitempty"`
	Nodes   []Node `json:"nodes,omitempty"`
	// Reach lists, for a node, the other nodes whose operations a fault on it can make fail.
	// A fault on a node that has no entry reaches them all.
	Reach map[string][]string `json:"reach,omitempty"`
}

// Node describes one node of a run.
type Node struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
	// Release is empty when the node ran the user's own build.
	Release string `json:"release,omitempty"`
	// SelfRefreshing says that the node's view can change with no write or
	// catch-up in the history to mark the moment.
	SelfRefreshing bool `json:"self_refreshing,omitempty"`
}
