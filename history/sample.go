package history

import (
	"bufio"
	"encoding/json"
	"io"
)

// Harness is the Node of the samples of the harness's own process.
const Harness = "(harness)"

// Sample is what one node's process was using at one moment. A run keeps them
// beside its history, as JSON Lines.
type Sample struct {
	// At is on the history's clock.
	At   int64  `json:"at"`
	Node string `json:"node"`
	// PID changes when the node restarts.
	PID int `json:"pid"`
	// CPUNS is the user and system time of the process so far.
	CPUNS     int64 `json:"cpu_ns"`
	RSSBytes  int64 `json:"rss_bytes"`
	Threads   int   `json:"threads"`
	OpenFiles int   `json:"open_files"`
}

// ReadSamples skips any line that is not a sample, as a killed run's last may be.
func ReadSamples(r io.Reader) (samples []Sample, err error) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		var s Sample
		if json.Unmarshal(lines.Bytes(), &s) == nil && s.Node != "" {
			samples = append(samples, s)
		}
	}
	return samples, lines.Err()
}
