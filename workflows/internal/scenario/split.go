package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/duration"
)

const (
	maxLine = 64 << 10
	// noBreakSpace comes with text that was copied from a web page.
	noBreakSpace = "\u00a0"
	// maxDurationWords is enough for 1 h 2 min 3 s.
	maxDurationWords = 6
	// bareEquals stands for the "=" of a name=value while quotes are removed. It is
	// not UTF-8, so no step has it.
	bareEquals = "\xff"
)

var (
	paramName  = regexp.MustCompile(`^[A-Za-z][A-Za-z_-]*$`)
	paramStart = regexp.MustCompile(`(\s[A-Za-z][A-Za-z_-]*)=`)
	// lacksUnit matches the 10 of timeout=10 s, and the 1/5 of rate=1/5 s.
	lacksUnit = regexp.MustCompile(`^([0-9.]+/)?([0-9.]|\{i\})+$`)
)

// ParseStep splits a line. It knows no verb's parameters, so Step.Resolve finishes the job.
func ParseStep(text string) (s Step, err error) {
	if len(text) > maxLine {
		return s, fmt.Errorf("a step of %d bytes; the limit is %d", len(text), maxLine)
	}
	all, err := splitWords(text)
	if err != nil {
		return s, errors.New(strings.ToLower(err.Error()))
	}
	if len(all) == 0 {
		return s, errors.New("an empty step")
	}
	s.Verb, s.Args = strings.ToLower(restoreEquals(all[0])), make([]string, 0, len(all)-1)
	for i := 1; i < len(all); i++ {
		name, value, found := strings.Cut(all[i], bareEquals)
		if !found || !paramName.MatchString(name) {
			s.Args = append(s.Args, restoreEquals(all[i]))
			continue
		}
		p := param(name, restoreEquals(value))
		if i+1 < len(all) && duration.IsUnit(all[i+1]) && lacksUnit.MatchString(value) {
			i++
			p.Value, p.spaced = value+" "+all[i], true
		}
		s.Params = append(s.Params, p)
	}
	return s, nil
}

// splitWords splits as a shell does, and puts bareEquals after each name that had no quotes.
func splitWords(text string) ([]string, error) {
	if strings.Contains(text, "=") {
		text = paramStart.ReplaceAllString(text, "${1}"+bareEquals)
	}
	if strings.ContainsAny(text, `'"\`) {
		return shellquote.Split(text)
	}
	if strings.Contains(text, noBreakSpace) {
		return nil, errors.New("a no-break space would join two words; write a plain space, or quote the key")
	}
	// This gives the same words, several times faster for a batch of many keys.
	return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }), nil
}

func restoreEquals(word string) string { return strings.ReplaceAll(word, bareEquals, "=") }

func param(name, value string) Param {
	return Param{Name: strings.ReplaceAll(name, "_", "-"), Value: value}
}

// asParameter reads an argument that would be a parameter but for its quotes.
func asParameter(arg string) (p Param, ok bool) {
	name, value, found := strings.Cut(arg, "=")
	if !found || !paramName.MatchString(name) {
		return p, false
	}
	return param(name, value), true
}

// joinDuration makes one word of a duration, such as 10 s, that begins at args[from].
func joinDuration(args []string, from int) []string {
	for end := min(len(args), from+maxDurationWords); end > from; end-- {
		text := strings.Join(args[from:end], " ")
		if _, err := time.ParseDuration(text); err == nil {
			break
		}
		if d, err := duration.Parse(text); err == nil {
			return slices.Concat(args[:from], []string{d.String()}, args[end:])
		}
	}
	return args
}

// timedTypes are those whose values may end in a unit of time.
var timedTypes = []cluster.ParamType{cluster.Duration, cluster.Rate, cluster.RateOrMax}

// Resolve settles what only the verb can. A quoted name=value that names one of
// its parameters is that parameter. The "s" in "value-size=10 s" is a key, not a
// unit. And a DURATION, which comes last among its arguments, may be several words.
func (s Step) Resolve(args []string, allowed []cluster.Param) Step {
	find := func(name string) int {
		return slices.IndexFunc(allowed, func(p cluster.Param) bool { return strings.EqualFold(p.Name, name) })
	}
	s.Args, s.Params = slices.Clone(s.Args), slices.Clone(s.Params)
	for at, p := range s.Params {
		if i := find(p.Name); p.spaced && i >= 0 && !slices.Contains(timedTypes, allowed[i].Type) {
			number, key, _ := strings.Cut(p.Value, " ")
			s.Params[at], s.Args = param(p.Name, number), append(s.Args, key)
		}
	}
	s.Args = slices.DeleteFunc(s.Args, func(arg string) bool {
		p, ok := asParameter(arg)
		if ok = ok && find(p.Name) >= 0; ok {
			s.Params = append(s.Params, p)
		}
		return ok
	})
	if at := slices.Index(args, "DURATION"); at >= 0 {
		s.Args = joinDuration(s.Args, at)
	}
	return s
}
