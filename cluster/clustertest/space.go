package clustertest

import "github.com/stalemate-dev/stalemate/cluster"

// Space implements cluster.Explorable. It lists single steps, and leaves it to
// the search to find the sequences that fail.
func (*plan) Space(cluster.Want) cluster.Space {
	readBack := []string{"get replica-0 {key}", "scan replica-0"}
	return cluster.Space{
		Fixed:    []string{"cluster.bugs", "cluster.reuse"},
		Counts:   map[string]string{replica: "replicas"},
		Rewrites: []cluster.Rewrite{{From: "restart replica", To: "catch-up"}},
		Themes: []cluster.Theme{{
			Weight: 1, Length: 12, Races: 0.1,
			Settings: []string{
				"checks.staleness=catch-up", "checks.lost-reads=true", "checks.monotonic=true", "checks.atomic=true",
			},
			Pools: []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}}}},
			Moves: []cluster.Move{
				{Step: "put primary {key}", Weight: 30},
				{Step: "delete primary {key}", Weight: 12, Share: 0.6},
				{Step: "batch primary {key} {other-key}", Weight: 10, Share: 0.4},
				{Step: "flush primary", Weight: 15, Share: 0.7},
				{Step: "catch-up replica-0", Weight: 25, ReadBack: true},
				{Step: "restart primary", Weight: 10, Share: 0.3, Alone: true},
				{Step: "restart replica-0", Weight: 4, Share: 0.2, Alone: true, ReadBack: true},
			},
			ReadBack: readBack,
			Closing:  []string{"catch-up replica-0"},
		}},
	}
}
