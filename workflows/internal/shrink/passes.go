package shrink

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	// maxUnrolled is the most lines that a repeat is written out to.
	maxUnrolled = 200
	// Every pair of lines is tried in cases up to this length. Longer ones have too many pairs.
	mostForPairs = 20
	// longestTogether is the most neighbouring lines that are removed at every place.
	longestTogether = 3
	// furthestReaim is the most calls that one removed line is taken to have led to.
	furthestReaim = 4
	shortestTime  = time.Millisecond
)

// plainKeys are what keys are renamed to.
var plainKeys = []string{"k", "j", "i"}

// dropTail removes the lines that began after the finding's last operation had returned.
func (r *search) dropTail() {
	if last, found := r.best.Last(); found && last.Return != nil && r.best.Began != nil {
		r.accept(r.best.Draft.Without(func(i int, _ scenario.Step) bool { return r.best.Began[i] > *last.Return }))
	}
}

// dropCases removes whole cases from a shared run, half of them at a time and then ever fewer.
func (r *search) dropCases() {
	for size := len(r.best.Draft.Cases()); size > 1; {
		size = (size + 1) / 2
		for some := range slices.Chunk(r.best.Draft.Cases(), size) {
			r.accept(r.best.Draft.Without(func(_ int, line scenario.Step) bool { return slices.Contains(some, line.Case) }))
		}
	}
}

// dropIngredients removes all of one sort of step, parameter or setting at once.
func (r *search) dropIngredients() {
	r.dropSettings(r.Grammar.Free(r.best.Draft))
	for _, ingredient := range r.Grammar.Shape(r.best.Draft) {
		rest := slices.DeleteFunc(r.Grammar.Shape(r.best.Draft), func(other string) bool { return other == ingredient })
		_ = r.accept(r.Grammar.Only(r.best.Draft, rest, false)) || r.accept(r.Grammar.Only(r.best.Draft, rest, true))
	}
}

// dropSettings removes some settings at once, or else each half of them. Few of a case's many are needed.
func (r *search) dropSettings(settings []scenario.Setting) {
	d := r.best.Draft
	for _, s := range settings {
		d = d.WithSetting(s, "")
	}
	if !r.accept(d) && len(settings) > 3 {
		r.dropSettings(settings[:len(settings)/2])
		r.dropSettings(settings[len(settings)/2:])
	}
}

func (r *search) usePlainerVerbs() {
	r.accept(r.Grammar.Plainest(r.best.Draft))
	if !r.best.Draft.Concurrent() {
		r.replaceWithEffects()
	}
}

func (r *search) dropReads() {
	r.eachLine(func(line scenario.Step) [][]scenario.Step {
		if r.Grammar.Reads(line) {
			return [][]scenario.Step{nil}
		}
		return nil
	})
}

// eachLine tries, from the last line to the first, each replacement that forms offers.
func (r *search) eachLine(forms func(scenario.Step) [][]scenario.Step) {
	for at := len(r.best.Draft.Lines()) - 1; at >= 0 && r.ctx.Err() == nil; at-- {
		for again := true; again; {
			lines := r.best.Draft.Lines()
			again = at < len(lines) && slices.ContainsFunc(forms(lines[at]), func(form []scenario.Step) bool {
				return r.accept(r.best.Draft.Edit(func(i int, s scenario.Step) []scenario.Step {
					if i == at {
						return form
					}
					return []scenario.Step{s}
				}))
			})
		}
	}
}

// openBlocks turns races into sequences, and writes out or halves repeats.
func (r *search) openBlocks() {
	for at := 0; r.ctx.Err() == nil; {
		found := false
		edit := func(change func(scenario.Step) []scenario.Step) bool {
			i := -1
			d := r.best.Draft.EditBlocks(func(b scenario.Step) []scenario.Step {
				if i++; i != at {
					return []scenario.Step{b}
				}
				found = true
				return change(b)
			})
			return found && r.accept(d)
		}
		if !edit(opened) && !edit(reversedOrHalved) {
			at++
		}
		if !found {
			return
		}
	}
}

func opened(b scenario.Step) []scenario.Step {
	inner := scenario.Draft{Steps: b.Block}
	switch {
	case b.Together:
		return b.Block
	case b.Times*len(inner.Lines()) > maxUnrolled:
		return []scenario.Step{b}
	}
	return b.Unrolled()
}

func reversedOrHalved(b scenario.Step) []scenario.Step {
	if !b.Together {
		b.Times = (b.Times + 1) / 2
		return []scenario.Step{b}
	}
	branches := slices.Clone(b.Block)
	slices.Reverse(branches)
	return branches
}

// dropOtherKeys removes in one go what seldom matters: other nodes' reads, other keys.
func (r *search) dropOtherKeys() {
	aside := func(s scenario.Step) bool {
		keys := r.Grammar.Keys(s)
		return keys != nil && !slices.Contains(keys, r.best.Finding.Key) && !slices.ContainsFunc(keys, keyRange.MatchString)
	}
	r.accept(r.best.Draft.Without(func(_ int, s scenario.Step) bool { return r.Grammar.Reads(s) && aside(s) }))
	r.accept(r.best.Draft.Without(func(_ int, s scenario.Step) bool { return s.Verb == string(history.Scan) }))
	r.accept(r.best.Draft.Without(func(_ int, s scenario.Step) bool { return aside(s) }))
}

// dropLines removes runs of lines, from half of them down to one.
func (r *search) dropLines() {
	for size := len(r.best.Draft.Lines()); size > 1 && r.ctx.Err() == nil; {
		size = (min(size, len(r.best.Draft.Lines())) + 1) / 2
		for end := len(r.best.Draft.Lines()); end > 0 && r.ctx.Err() == nil; end -= size {
			r.accept(r.best.Draft.Without(func(i int, _ scenario.Step) bool { return end-size <= i && i < end }))
		}
	}
}

// dropNeighbours removes a few lines in a row that can go only together, such as a
// fault and the step that it makes fail.
func (r *search) dropNeighbours() {
	for size := 2; size <= longestTogether; size++ {
		for end := len(r.best.Draft.Lines()); end >= size && r.ctx.Err() == nil; end-- {
			r.accept(r.best.Draft.Without(func(i int, _ scenario.Step) bool { return end-size <= i && i < end }))
		}
	}
}

func (r *search) dropPairs() {
	n := len(r.best.Draft.Lines())
	if n > mostForPairs || r.attempts > 1 || r.best.Took > time.Second {
		return
	}
	for a := range n {
		for b := range a {
			if r.accept(r.best.Draft.Without(func(i int, _ scenario.Step) bool { return i == a || i == b })) {
				return
			}
		}
	}
}

// dropAndReaim removes a line and lowers the nth= of a fault inside a call at once. The
// line may have led to earlier calls of that sort, and without them the fault
// would miss the call that matters.
func (r *search) dropAndReaim() {
	for at := len(r.best.Draft.Lines()) - 1; at >= 0 && r.ctx.Err() == nil; at-- {
		lines := r.best.Draft.Lines()
		aimed := slices.IndexFunc(lines, func(s scenario.Step) bool { return s.Param("nth") != "" })
		if aimed < 0 || len(lines) > mostForPairs {
			return
		}
		nth, _ := strconv.Atoi(lines[aimed].Param("nth"))
		for lower := nth - 1; lower >= max(1, nth-furthestReaim) && at < aimed; lower-- {
			if r.accept(r.best.Draft.Edit(func(i int, s scenario.Step) []scenario.Step {
				switch i {
				case aimed:
					s = s.With("nth", strconv.Itoa(lower))
				case at:
					return nil
				}
				return []scenario.Step{s}
			})) {
				break
			}
		}
	}
}

// simplifyLines makes single lines plainer: in verb, keys, arguments and parameters.
func (r *search) simplifyLines() {
	beside := len(r.Grammar.Shape(r.best.Draft)) > 1
	r.eachLine(func(s scenario.Step) (forms [][]scenario.Step) {
		offer := func(verb string, args []string, params []scenario.Param) {
			forms = append(forms, []scenario.Step{{Verb: verb, Args: args, Params: params}})
		}
		if plainer, ok := r.Grammar.Rewrite(s, beside); ok && plainer.Verb != "" {
			offer(plainer.Verb, plainer.Args, nil)
		}
		v, operation := r.Grammar.Verb(s.Verb)
		if r.Grammar.Ingredient(s) != "" && r.Grammar.Keys(s) != nil && !r.Grammar.Reads(s) {
			offer(string(history.Put), []string{s.Args[0], "other"}, nil) // it may matter only as a write
		}
		if key := r.best.Finding.Key; operation && key != "" && v.Operands == cluster.Words && !r.Grammar.Reads(s) && len(s.Args) > 2 {
			offer(string(history.Delete), []string{s.Args[0], key}, nil) // a range may matter only for that key
		}
		if get, _ := r.Grammar.Verb(string(history.Get)); r.Grammar.Reads(s) && v.Operands != cluster.Key && r.best.Finding.Key != "" {
			offer(get.Name, []string{s.Args[0], r.best.Finding.Key}, slices.DeleteFunc(slices.Clone(s.Params), func(p scenario.Param) bool {
				named := func(q cluster.Param) bool { return q.Name == p.Name }
				return slices.ContainsFunc(v.Params, named) && !slices.ContainsFunc(get.Params, named)
			}))
		}
		switch keys := r.Grammar.Keys(s); {
		case s.Verb == string(history.Delete), s.Verb == string(history.Batch) && len(keys) == 1 && !keyRange.MatchString(keys[0]):
			offer(string(history.Put), []string{s.Args[0], keys[0]}, s.Params)
			if s.Args[1] != keys[0] {
				offer(string(history.Delete), []string{s.Args[0], keys[0]}, s.Params)
			}
		case operation && (v.Operands == cluster.Words || len(keys) > 1):
			for i := 1; i < len(s.Args); i++ {
				offer(s.Verb, slices.Delete(slices.Clone(s.Args), i, i+1), s.Params)
			}
		}
		for i, p := range s.Params {
			// These say what is right, so without them something else would be.
			if !slices.Contains([]string{"expect", "within", "timeout"}, p.Name) && r.Grammar.Node(s) != "" {
				offer(s.Verb, s.Args, slices.Delete(slices.Clone(s.Params), i, i+1))
			}
		}
		return forms
	})
}

// halveNumbers halves times, rates and key counts. The rate of reads stays: fewer
// would make the case no shorter, and its failure easier to miss.
func (r *search) halveNumbers() {
	r.eachLine(func(s scenario.Step) (forms [][]scenario.Step) {
		if v, _ := r.Grammar.Verbs.Find(s.Verb); slices.Equal(v.Arguments(), []string{"DURATION"}) {
			if d, err := time.ParseDuration(s.Args[0]); err == nil && d >= 2*shortestTime {
				forms = append(forms, []scenario.Step{{Verb: s.Verb, Args: []string{(d / 2).Truncate(shortestTime).String()}, Params: s.Params}})
			}
		}
		for i, p := range s.Params {
			count, unit, _ := strings.Cut(p.Value, "/")
			halves := p.Name == "keys" || strings.HasSuffix(p.Name, "rate") && p.Name != "read-rate"
			if n, err := strconv.Atoi(count); err == nil && n > 1 && s.Verb == "start" && halves {
				half := scenario.Step{Verb: s.Verb, Args: s.Args, Params: slices.Clone(s.Params)}
				half.Params[i].Value = strings.TrimSuffix(fmt.Sprintf("%d/%s", n/2, unit), "/")
				forms = append(forms, []scenario.Step{half})
			}
		}
		return forms
	})
}

// dropNodes removes the nodes that no step names.
func (r *search) dropNodes() {
	for _, role := range slices.Sorted(maps.Keys(r.Counts)) {
		have, named := 0, 0
		for _, node := range r.best.History.Header.Nodes {
			if node.Role != role {
				continue
			}
			if have++; slices.Contains(r.words(func(s scenario.Step) []string { return s.Args }), node.Name) {
				named = have
			}
		}
		for n := named; n < have && !r.best.Symptom.NeedsRecovery(); n++ {
			if r.accept(r.best.Draft.With(strconv.Itoa(n), "cluster", r.Counts[role])) {
				break
			}
		}
	}
}

// renumberNodes moves the case to the lowest-numbered nodes, so that the others can go.
func (r *search) renumberNodes() {
	r.accept(onFirstNode(r.best))
	named := func() []string { return r.words(func(s scenario.Step) []string { return []string{r.Grammar.Node(s)} }) }
	for _, node := range named() {
		role := grammar.Role(node)
		number, _ := strconv.Atoi(strings.TrimPrefix(node, role+"-"))
		for n := range number {
			if lower := fmt.Sprintf("%s-%d", role, n); !slices.Contains(named(), lower) && r.accept(swapped(r.best.Draft, node, lower)) {
				break
			}
		}
	}
}

// onFirstNode has the finding's node trade places with the first of its role.
func onFirstNode(f cases.Failure) scenario.Draft {
	if f.Finding.Node == f.Symptom.Role {
		return f.Draft
	}
	return swapped(f.Draft, f.Finding.Node, f.Symptom.Role+"-0")
}

// renameKeys moves to plain keys, so that column families can go.
func (r *search) renameKeys() {
	for _, key := range slices.Concat([]string{r.best.Finding.Key}, r.words(r.Grammar.Keys)) {
		used := r.words(r.Grammar.Keys)
		free := slices.IndexFunc(plainKeys, func(plain string) bool { return !slices.Contains(used, plain) })
		if free >= 0 && !keyRange.MatchString(key) && slices.Contains(used, key) && !slices.Contains(plainKeys, key) {
			r.accept(swapped(r.best.Draft, key, plainKeys[free]))
		}
	}
}

// words returns, each once, what pick finds in the lines.
func (r *search) words(pick func(scenario.Step) []string) (all []string) {
	for _, s := range r.best.Draft.Lines() {
		all = append(all, pick(s)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// swapped exchanges two nodes, or two keys.
func swapped(d scenario.Draft, a, b string) scenario.Draft {
	twin := map[string]string{a: b, b: a, "-" + a: "-" + b, "-" + b: "-" + a, "+" + a: "+" + b, "+" + b: "+" + a}
	return d.Edit(func(_ int, s scenario.Step) []scenario.Step {
		return []scenario.Step{s.Replace(func(word string) string { return cmp.Or(twin[word], word) })}
	})
}
