package script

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
	lacksUnit = regexp.MustCompile(`^([0-9.]+/)?[0-9.]+$`)
)

// words is a step's line, split: VERB [ARG...] [name=value...].
type words struct {
	verb   string
	args   []string
	params [][2]string
	// units lists the parameters to which the next word was joined, as a unit of time.
	units []int
}

// split needs no verb's parameters, and so leaves two doubts for given to settle.
func split(text string) (w words, err error) {
	if len(text) > maxLine {
		return w, fmt.Errorf("a step of %d bytes; the limit is %d", len(text), maxLine)
	}
	all, err := splitWords(text)
	if err != nil {
		return w, errors.New(strings.ToLower(err.Error()))
	}
	if len(all) == 0 {
		return w, errors.New("an empty step")
	}
	w.verb, w.args = restoreEquals(all[0]), make([]string, 0, len(all)-1)
	for i := 1; i < len(all); i++ {
		name, value, found := strings.Cut(all[i], bareEquals)
		if !found || !paramName.MatchString(name) {
			w.args = append(w.args, restoreEquals(all[i]))
			continue
		}
		if i+1 < len(all) && duration.IsUnit(all[i+1]) && lacksUnit.MatchString(value) {
			i++
			value, w.units = value+" "+all[i], append(w.units, len(w.params))
		}
		w.params = append(w.params, param(name, restoreEquals(value)))
	}
	if strings.EqualFold(w.verb, "sleep") || strings.EqualFold(w.verb, "chaos") {
		w.args = joinDuration(w.args, 0)
	}
	return w, nil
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

func param(name, value string) [2]string { return [2]string{strings.ReplaceAll(name, "_", "-"), value} }

// asParameter reads an argument that would be a parameter but for its quotes.
func asParameter(arg string) (p [2]string, ok bool) {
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

// given settles what only a verb's parameters can: a quoted name=value that names
// one is that parameter, and the "s" in "value-size=10 s" is a key, not a unit.
func (w words) given(allowed []cluster.Param) words {
	find := func(name string) int {
		return slices.IndexFunc(allowed, func(p cluster.Param) bool { return strings.EqualFold(p.Name, name) })
	}
	for _, unit := range w.units {
		p := &w.params[unit]
		if i := find(p[0]); i >= 0 && allowed[i].Type != cluster.Duration && allowed[i].Type != cluster.Rate {
			number, key, _ := strings.Cut(p[1], " ")
			p[1], w.args = number, append(w.args, key)
		}
	}
	w.args = slices.DeleteFunc(w.args, func(arg string) bool {
		p, ok := asParameter(arg)
		if ok = ok && find(p[0]) >= 0; ok {
			w.params = append(w.params, p)
		}
		return ok
	})
	return w
}
