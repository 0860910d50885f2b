package scenario

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file turns the properties of YCSB's core workload into a scenario.

// ycsbRate stands in where the properties have no target. YCSB would then run a closed loop, in
// which separate readers and writers could not keep their proportions.
const ycsbRate = 1000

var (
	ycsbMark     = regexp.MustCompile(`(?m)^\s*(workload|recordcount|operationcount)\s*=`)
	ycsbProperty = regexp.MustCompile(`^([\w.-]+)\s*[=:\s]\s*(.*)$`)
)

// ycsbProperties gives each property's value, or YCSB's default. It keeps the first mistake.
type ycsbProperties struct {
	file   string
	values map[string]string
	lines  map[string]int
	err    error
}

func readYCSBProperties(file, text string) *ycsbProperties {
	p := &ycsbProperties{file: file, values: map[string]string{}, lines: map[string]int{}}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if match := ycsbProperty.FindStringSubmatch(line); match != nil {
			p.values[match[1]], p.lines[match[1]] = match[2], i+1
		} else if line != "" && line[0] != '#' && line[0] != '!' && p.err == nil {
			p.err = fmt.Errorf("%s:%d: expected a YCSB property, such as recordcount=1000", file, i+1)
		}
	}
	return p
}

func (p *ycsbProperties) refuse(name, advice string) {
	if p.err == nil {
		p.err = fmt.Errorf("%s:%d: %s is %.40q; %s", p.file, max(1, p.lines[name]), name, p.values[name], advice)
	}
}

func (p *ycsbProperties) number(name string, byDefault float64) float64 {
	text, given := p.values[name]
	if !given {
		return byDefault
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0 && n <= math.MaxInt32) {
		p.refuse(name, "write a number from 0 to 2147483647")
		return byDefault
	}
	return n
}

// choice takes the first of the choices as the default.
func (p *ycsbProperties) choice(name string, choices ...string) string {
	if text, given := p.values[name]; slices.Contains(choices, text) {
		return text
	} else if given {
		p.refuse(name, "stalemate runs only "+strings.Join(choices, ", "))
	}
	return choices[0]
}

// data returns the parameters that say how many keys there are, and how large their values.
func (p *ycsbProperties) data() string {
	keys, fields, longest := p.number("recordcount", 0), p.number("fieldcount", 10), p.number("fieldlength", 100)
	if keys < 1 {
		p.refuse("recordcount", "give the number of keys to load")
	}
	size := fmt.Sprintf("%.0f", fields*longest)
	if p.choice("fieldlengthdistribution", "constant", "uniform") == "uniform" {
		size = fmt.Sprintf("%.0f..%s", fields*p.number("minfieldlength", 1), size)
	}
	return fmt.Sprintf("keys=%.0f value-size=%s", keys, size)
}

// workloads returns the words after "start" of each workload that the mix needs.
func (p *ycsbProperties) workloads(rate float64) (all []string) {
	reads, updates := p.number("readproportion", 0.95), p.number("updateproportion", 0.05)
	inserts, scans, modifies := p.number("insertproportion", 0), p.number("scanproportion", 0), p.number("readmodifywriteproportion", 0)
	total := reads + updates + inserts + scans + modifies
	if total == 0 {
		p.refuse("readproportion", "some proportion must be more than 0")
	}
	add := func(workload string, read, write float64) {
		if read+write > 0 {
			all = append(all, fmt.Sprintf("%s read-rate=%.7g/s write-rate=%.7g/s", workload, rate*read/total, rate*write/total))
		}
	}
	scanning := fmt.Sprintf("short-scans length=%.0f", p.number("maxscanlength", 1000))
	if scans > 0 {
		p.choice("scanlengthdistribution", "uniform")
		p.choice("minscanlength", "1")
	}
	// Readers learn of the new keys only from the writers of their own workload.
	if inserts > 0 && scans > reads {
		add(scanning+" insert=true", scans, inserts)
		scans = 0
	} else if inserts > 0 {
		add("register insert=true", reads, inserts)
		reads = 0
	}
	if inserts > 0 {
		p.choice("insertorder", "hashed")
	}
	add("register insert=false", reads, updates)
	add(scanning+" insert=false", scans, 0)
	add("read-modify-write", 0, modifies)
	return all
}

// length returns how long the load lasts at a rate.
func (p *ycsbProperties) length(rate float64) time.Duration {
	seconds, limit := p.number("operationcount", 0)/rate, p.number("maxexecutiontime", 0)
	if limit > 0 && (seconds == 0 || limit < seconds) {
		seconds = limit
	}
	if seconds == 0 {
		p.refuse("operationcount", "give that, or maxexecutiontime")
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}

// fromYCSB returns the text of a scenario that lacks only its system. Properties that it does
// not know are those of YCSB's own clients and reports, which have no bearing on the load.
func fromYCSB(file, text string) (string, error) {
	p := readYCSBProperties(file, text)
	p.choice("workload", "site.ycsb.workloads.CoreWorkload", "com.yahoo.ycsb.workloads.CoreWorkload")
	p.choice("insertstart", "0")
	data, rate := p.data(), p.number("target", 0)
	if rate == 0 {
		rate = ycsbRate
	}
	// YCSB has one endpoint. A replica that nothing catches up would miss every key.
	shared := data + " read-writers=true distribution=" + p.choice("requestdistribution", "uniform", "zipfian", "latest")
	if threads := p.number("threadcount", 0); threads > 0 {
		shared += fmt.Sprintf(" workers=%.0f", threads)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "about: %q\nsteps:\n  - load %s\n", "The YCSB workload "+filepath.Base(file)+".", data)
	for _, workload := range p.workloads(rate) {
		fmt.Fprintf(&out, "  - start %s %s\n", workload, shared)
	}
	fmt.Fprintf(&out, "  - sleep %s\n", p.length(rate))
	return out.String(), p.err
}
