package workloads

import (
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
)

const defaultScanLength = 100

var (
	lengthParam = cluster.Param{Name: "length", Help: "the most keys that a scan asks for", Type: cluster.Count, Min: 1, Max: 1000}
	// A system's scan must take these two.
	fromParam  = cluster.Param{Name: "from"}
	limitParam = cluster.Param{Name: "limit", Type: cluster.Count}
)

// shortScans is register, but each reader scans a few keys, from the one that it picks.
var shortScans = readWrite{
	name: "short-scans", writes: []history.Kind{history.Put}, read: history.Scan, shortScans: true,
	help:   "write register's keys, and scan a few of them at a time",
	params: []cluster.Param{lengthParam, distributionParam, insertParam, insideParam},
	letter: register.letter, keys: register.keys,
}

// shortScanOffers offers shortScans if scans take a start and a limit. The workload sets those,
// and the user none that would turn or bound the scan.
func shortScanOffers(verbs []cluster.Verb) []Offer {
	verbs = verbsNamed(verbs, history.Put, history.Scan)
	if len(verbs) < 2 || !hasParam(verbs[1].Params, fromParam) || !hasParam(verbs[1].Params, limitParam) {
		return nil
	}
	verbs[1].Params = slices.DeleteFunc(slices.Clone(verbs[1].Params), func(p cluster.Param) bool {
		return slices.Contains([]string{fromParam.Name, limitParam.Name, "to", "reverse"}, p.Name)
	})
	return shortScans.offers(verbs)
}

// shortScan turns a call that has one key into a scan of that key's stem, from there.
func (s stream) shortScan(call Call, d draw) Call {
	// Neither can fail: one is any text, and the other a count.
	from, _ := fromParam.Parse(call.Args[0])
	limit, _ := limitParam.Parse(strconv.Itoa(keys.ScanLength(d.seed, d.n, s.longestScan)))
	call.Args, call.Params = []string{s.keys.Stem(s.keys.number(d))}, append(slices.Clip(call.Params), from, limit)
	return call
}
