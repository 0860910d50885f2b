// Package metrics picks figures out of a page in Prometheus's text format.
package metrics

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Selector is written NAME[{LABEL="VALUE",...}] [* FACTOR]. It stands for the sum
// of the series that have that name and at least those labels, times the factor.
type Selector struct {
	name   string
	labels []*dto.LabelPair
	factor float64
}

// Parse reads a selector.
func Parse(text string) (Selector, error) {
	s, series := Selector{factor: 1}, text
	if star := strings.LastIndexByte(text, '*'); star > strings.LastIndexByte(text, '}') {
		factor, err := strconv.ParseFloat(strings.TrimSpace(text[star+1:]), 64)
		if err != nil || !(factor > 0) || math.IsInf(factor, 0) {
			return s, fmt.Errorf("%.80q has no factor after its *; write a number above 0, such as 1000", text)
		}
		s.factor, series = factor, text[:star]
	}
	series = strings.TrimSpace(series)
	s.name = nameOf(series)
	sample, err := parseLine(series + " 0")
	if err != nil || !model.LegacyValidation.IsValidMetricName(s.name) || sample.TimestampMs != nil {
		return s, fmt.Errorf(`%.80q is not a metric; write one such as requests_total or pause_seconds{cause="gc"} * 1000`, text)
	}
	s.labels = sample.GetLabel()
	return s, nil
}

func nameOf(line string) string { return line[:strings.IndexAny(line+" ", "{ \t")] }

// parseLine takes a sample by itself, and so as untyped.
func parseLine(line string) (*dto.Metric, error) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(line + "\n"))
	if err != nil {
		return nil, err
	}
	if samples := families[nameOf(line)].GetMetric(); len(families) == 1 && len(samples) == 1 {
		return samples[0], nil
	}
	return nil, fmt.Errorf("%.80q is not one sample", line)
}

// Read returns the selector's figure. found is false if no series matches, or one is not a finite number.
//
// It parses only the lines of its own name. A HugeGraph Server's page as a whole
// is not valid: it has gauges that are not numbers, and calls its meters histograms.
func (s Selector) Read(page string) (sum float64, found bool) {
	for line := range strings.Lines(page) {
		if line = strings.TrimSpace(line); nameOf(line) != s.name {
			continue
		}
		sample, err := parseLine(line)
		if err != nil {
			return 0, false
		}
		if s.matches(sample) {
			sum, found = sum+sample.GetUntyped().GetValue()*s.factor, true
		}
	}
	if !(math.Abs(sum) < 1<<62) {
		return 0, false
	}
	return sum, found
}

func (s Selector) matches(sample *dto.Metric) bool {
	for _, want := range s.labels {
		same := func(l *dto.LabelPair) bool { return l.GetName() == want.GetName() && l.GetValue() == want.GetValue() }
		if !slices.ContainsFunc(sample.GetLabel(), same) {
			return false
		}
	}
	return true
}
