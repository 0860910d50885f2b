package cluster

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/internal/duration"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Param describes one name=value of a step.
type Param struct {
	Name string
	// Help says in one line what the parameter sets, for "stalemate verbs".
	Help string
	Type ParamType
	// Choices, if any, are the only texts allowed.
	Choices []string
	// Min and Max bound a number, in its own unit, when Max is not 0.
	Min, Max float64
}

// ParamType is how a parameter's value is written.
type ParamType int

// The parameter types.
const (
	Text      ParamType = iota
	Bool                // true or false
	Count               // 10
	Duration            // 190ms; nanoseconds
	Size                // 1KB or 1KiB; bytes
	Rate                // 50/s, 10/m or 1/5s; per second
	Nodes               // names and roles, with commas between them
	SizeRange           // a Size, or two as in 100..4KB
	RateOrMax           // a Rate, or max, which is +Inf
	Fraction            // 0.5
)

// String returns the placeholder that help shows for the type, such as DURATION.
func (t ParamType) String() string {
	names := [...]string{
		Text: "TEXT", Bool: "true|false", Count: "N", Duration: "DURATION", Size: "SIZE", Rate: "RATE", Nodes: "NODES",
		SizeRange: "SIZE[..SIZE]", RateOrMax: "RATE|max", Fraction: "FRACTION",
	}
	if t < 0 || int(t) >= len(names) {
		return strconv.Itoa(int(t))
	}
	return names[t]
}

// Form returns the parameter as help shows it: "timeout=DURATION" or "op=create|put".
func (p Param) Form() string {
	if p.Choices != nil {
		return p.Name + "=" + strings.Join(p.Choices, "|")
	}
	return p.Name + "=" + p.Type.String()
}

// Params are a step's parameters. Each was checked by Param.Parse, so reading one cannot fail,
// and one that was left out gives the fallback. To look up a name that is not in the step's
// Vocabulary panics: it is a typo, which would otherwise ignore what the user wrote.
type Params []ParamValue

// ParamValue is one parsed parameter.
type ParamValue struct {
	Name, Text string
	// upTo is the end of a range, and otherwise number again.
	number, upTo float64
	// vocabulary is nil for a value that no step gave.
	vocabulary Vocabulary
}

// Vocabulary has the name of every parameter that some step may have. Code that serves
// several verbs may ask any of them for a parameter that only one declares.
type Vocabulary map[string]bool

// Declare adds parameters.
func (v Vocabulary) Declare(params ...Param) {
	for _, p := range params {
		v[p.Name] = true
	}
}

// Parse is Param.Parse for a parameter of a step.
func (v Vocabulary) Parse(p Param, text string) (ParamValue, error) {
	value, err := p.Parse(text)
	value.vocabulary = v
	return value, err
}

// Parse checks a value as the user wrote it.
func (p Param) Parse(text string) (ParamValue, error) {
	v := ParamValue{Name: p.Name, Text: text}
	if p.Choices != nil {
		i, err := spell.Match("value for "+p.Name, text, p.Choices)
		if err != nil {
			return v, err
		}
		v.Text = p.Choices[i]
	}
	lower := strings.ToLower(text)
	if p.Type == RateOrMax && lower == "max" {
		v.number = math.Inf(1)
		return v, nil
	}
	from, to := lower, lower
	if first, second, found := strings.Cut(lower, ".."); found && p.Type == SizeRange {
		from, to = first, second
	}
	var err error
	if v.number, err = p.Type.number(from); err == nil {
		v.upTo, err = p.Type.number(to)
	}
	switch {
	case err != nil:
		return v, fmt.Errorf("%s is %q; %w", p.Name, text, err)
	case v.upTo < v.number:
		return v, fmt.Errorf("%s is %s; put the smaller size first", p.Name, text)
	case p.Max != 0 && (v.number < p.Min || v.upTo > p.Max):
		return v, fmt.Errorf("%s is %s; the limit is %s to %s", p.Name, text, p.Type.format(p.Min), p.Type.format(p.Max))
	}
	return v, nil
}

func (t ParamType) number(text string) (float64, error) {
	switch t {
	case Bool:
		if text == "true" {
			return 1, nil
		} else if text != "false" {
			return 0, errors.New("write true or false")
		}
	case Count:
		n, err := strconv.ParseUint(text, 10, 53)
		return valid(float64(n), err, "a whole number")
	case Duration:
		d, err := duration.Parse(text)
		return valid(float64(d), err, "a duration such as 200ms or 12s")
	case Size:
		n, err := humanize.ParseBytes(text)
		return valid(float64(n), err, "a size such as 100, 1KB or 4MiB")
	case Rate:
		n, err := parseRate(text)
		return valid(n, err, "a rate such as 50/s, 10/m or 1/5s")
	case SizeRange:
		n, err := humanize.ParseBytes(text)
		return valid(float64(n), err, "a size such as 100, 1KB or 4MiB, or a range such as 100..4KB")
	case RateOrMax:
		n, err := parseRate(text)
		return valid(n, err, "a rate such as 50/s, 10/m or 1/5s, or max")
	case Fraction:
		n, err := strconv.ParseFloat(text, 64)
		return valid(n, err, "a fraction such as 0.5")
	case Text, Nodes:
	}
	return 0, nil
}

func valid(n float64, err error, form string) (float64, error) {
	if err != nil || n < 0 || n > 1<<62 || math.IsNaN(n) {
		return 0, errors.New("write " + form)
	}
	return n, nil
}

func parseRate(text string) (float64, error) {
	count, per, found := strings.Cut(text, "/")
	n, err := strconv.ParseFloat(strings.TrimSpace(count), 64)
	if err != nil || !found {
		return n, err
	}
	period, err := duration.Parse(per)
	if err != nil {
		period, err = duration.Parse("1" + per)
	}
	return n / period.Seconds(), err
}

func (t ParamType) format(n float64) string {
	switch t {
	case Duration:
		return time.Duration(n).String()
	case Size, SizeRange:
		return humanize.IBytes(uint64(n))
	case Rate, RateOrMax:
		return humanize.Ftoa(n) + "/s"
	default:
		return humanize.Ftoa(n)
	}
}

func (ps Params) find(name string) (ParamValue, bool) {
	for _, p := range ps {
		if p.Name == name {
			return p, true
		}
	}
	if len(ps) > 0 && ps[0].vocabulary != nil && !ps[0].vocabulary[name] {
		panic(fmt.Sprintf("no verb, fault or workload declares the parameter %q", name))
	}
	return ParamValue{}, false
}

// Has reports whether the step gave the parameter.
func (ps Params) Has(name string) bool {
	_, ok := ps.find(name)
	return ok
}

// Text returns a parameter as it was written.
func (ps Params) Text(name, fallback string) string {
	if p, ok := ps.find(name); ok {
		return p.Text
	}
	return fallback
}

// Float returns a numeric parameter, such as a Rate.
func (ps Params) Float(name string, fallback float64) float64 {
	if p, ok := ps.find(name); ok {
		return p.number
	}
	return fallback
}

// Int returns a Count or a Size.
func (ps Params) Int(name string, fallback int) int { return int(ps.Float(name, float64(fallback))) }

// Range returns the ends of a SizeRange, which are 0 if it was left out.
func (ps Params) Range(name string) (from, to int) {
	p, _ := ps.find(name)
	return int(p.number), int(p.upTo)
}

// Duration returns a Duration.
func (ps Params) Duration(name string, fallback time.Duration) time.Duration {
	return time.Duration(ps.Float(name, float64(fallback)))
}

// Bool returns a Bool.
func (ps Params) Bool(name string, fallback bool) bool {
	if p, ok := ps.find(name); ok {
		return p.number != 0
	}
	return fallback
}

// List returns the parts of a parameter that has commas between them. Those
// of a Nodes parameter are node names: roles were expanded.
func (ps Params) List(name string) []string {
	if text := ps.Text(name, ""); text != "" {
		return strings.Split(text, ",")
	}
	return nil
}
