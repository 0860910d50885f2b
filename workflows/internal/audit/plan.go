package audit

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workloads"
)

const (
	// Past maxKeys, the audit reads the newestKeys and a sample of the others.
	maxKeys    = 100_000
	newestKeys = 1000
	// A get and a scan take different paths through a system, so the newest keys are read both ways.
	// An audit that is in a hurry does that for only a few, or for one in shareInHurry.
	keysInHurry  = 32
	shareInHurry = 6
	// One scan covers at most this many keys, and about this many bytes.
	scanKeys  = 1200
	scanBytes = 4 << 20
	// A node with more than fewQuestions is asked by this many workers at once.
	fewQuestions = 32
	workers      = 8
)

// plan is the keys to read back.
type plan struct {
	keys []workloads.WrittenKey
	// blocks are read in full. newest are single keys, from the latest write to the earliest.
	blocks []block
	newest []int
	// sample counts the keys in the blocks, if those are not all.
	sample int
	// read says of each key that some node has answered for it.
	read []atomic.Bool
}

// block is the keys from one place up to another, which are all that begin with a prefix.
// A block with no prefix of its own is one key that longer ones begin with.
type block struct {
	from, to  int
	prefix    string
	hasPrefix bool
}

func (a *Audit) plan(keys []workloads.WrittenKey) *plan {
	p := &plan{keys: keys, read: make([]atomic.Bool, len(keys))}
	if len(keys) == 0 {
		return p
	}
	p.split(0, len(keys))
	p.newest = newestOf(keys, newestKeys)
	if len(keys) <= maxKeys {
		return p
	}
	random := rand.New(rand.NewPCG(uint64(a.Seed), 0))
	random.Shuffle(len(p.blocks), func(i, j int) { p.blocks[i], p.blocks[j] = p.blocks[j], p.blocks[i] })
	kept := 0
	for ; p.sample < maxKeys; kept++ {
		p.sample += p.blocks[kept].to - p.blocks[kept].from
	}
	p.blocks = p.blocks[:kept]
	return p
}

// split divides keys that share a prefix until each part is small enough for one scan.
func (p *plan) split(from, to int) {
	first, last := p.keys[from].Key, p.keys[to-1].Key
	shared := 0
	for shared < len(first) && first[shared] == last[shared] {
		shared++
	}
	if to-from == 1 || fitsOneScan(p.keys[from:to]) {
		// A prefix that ends inside a character is not text, so it could not be recorded or sent.
		p.blocks = append(p.blocks, block{from, to, first[:shared], strings.ToValidUTF8(first[:shared], "") == first[:shared]})
		return
	}
	if len(first) == shared {
		p.blocks = append(p.blocks, block{from: from, to: from + 1})
		from++
	}
	for from < to {
		next := p.keys[from].Key[shared]
		length := sort.Search(to-from, func(i int) bool { return p.keys[from+i].Key[shared] != next })
		p.split(from, from+length)
		from += length
	}
}

func fitsOneScan(keys []workloads.WrittenKey) bool {
	if len(keys) > scanKeys {
		return false
	}
	size := 0
	for _, key := range keys {
		size += int(key.Size)
	}
	return size <= scanBytes
}

// newestOf returns the places of the keys that were written last.
func newestOf(keys []workloads.WrittenKey, most int) (places []int) {
	age := func(i int) int64 { return -keys[i].At }
	for i := range keys {
		if len(places) == most && age(i) >= age(places[most-1]) {
			continue
		}
		at := sort.Search(len(places), func(j int) bool { return age(places[j]) > age(i) })
		places = slices.Insert(places, at, i)
		places = places[:min(len(places), most)]
	}
	return places
}

func (p *plan) countRead() (count int64) {
	for i := range p.read {
		if p.read[i].Load() {
			count++
		}
	}
	return count
}

// access says how a node can read a key.
func (a *Audit) access(n *node, key workloads.WrittenKey) cluster.KeyAccess {
	access := cluster.KeyAccess{Get: true, Scan: true}
	if a.guide != nil {
		access = a.guide.Access(n.Name, key.Key, key.At)
	}
	access.Get, access.Scan = access.Get && n.isAskedFor(n.reader(key)), access.Scan && n.isAskedFor(history.Scan) && !key.InTxn
	return access
}

// duty is access if a node is to be asked for a key, and no access if it is not. Each node that
// the scenario used is asked. If none of those serves the key, so is the first node that does.
func (a *Audit) duty(n *node, key workloads.WrittenKey) cluster.KeyAccess {
	if n.used {
		return a.access(n, key)
	}
	var first *node
	for _, other := range a.nodes {
		if access := a.access(other, key); !access.Get && !access.Scan {
			continue
		}
		if other.used {
			return cluster.KeyAccess{}
		}
		first = cmp.Or(first, other)
	}
	if first != n {
		return cluster.KeyAccess{}
	}
	return a.access(n, key)
}

// readBack asks one node for the plan's keys: by scans where it can, and then by gets.
func (a *Audit) readBack(ctx context.Context, n *node, p *plan) {
	scanned := make([]bool, len(p.keys))
	a.askAll(ctx, n, a.scans(n, p), func(q question, scan history.Op) {
		covered := history.Coverage{Prefix: scan.Prefix, Except: scan.Except}
		for _, i := range q.places {
			if covered.Has(p.keys[i].Key) {
				p.read[i].Store(true)
				scanned[i] = !p.keys[i].Appended
			}
		}
	})

	wanted := map[int]bool{}
	for rank, i := range p.newest {
		wanted[i] = !a.Hurried || rank < max(keysInHurry, len(p.keys)/shareInHurry) || !scanned[i]
	}
	for _, b := range p.blocks {
		for i := b.from; i < b.to; i++ {
			if !scanned[i] {
				wanted[i] = true
			}
		}
	}
	var gets []question
	for i, key := range p.keys {
		if !wanted[i] {
			continue
		}
		if access := a.duty(n, key); access.Get {
			q := n.get(key, access)
			q.places = []int{i}
			gets = append(gets, q)
		}
	}
	a.askAll(ctx, n, gets, func(q question, _ history.Op) { p.read[q.places[0]].Store(true) })
}

// scans returns those that cover the plan's blocks on a node.
func (a *Audit) scans(n *node, p *plan) (list []question) {
	if !n.takes(history.Scan) {
		return nil
	}
	byPrefix := map[string]int{}
	for _, b := range p.blocks {
		for i := b.from; i < b.to; i++ {
			access := a.duty(n, p.keys[i])
			if !access.Scan || access.Whole == "" && !b.hasPrefix && access.Get {
				continue
			}
			prefix := cmp.Or(access.Whole, b.prefix)
			if access.Whole == "" && !b.hasPrefix { // nothing else can read the key
				prefix = p.keys[i].Key
			}
			at, found := byPrefix[prefix]
			if !found {
				at, byPrefix[prefix] = len(list), len(list)
				list = append(list, question{attempts: []attempt{n.attempt(history.Scan, prefix)}})
			}
			list[at].keys = append(list[at].keys, askedKey{p.keys[i], access})
			list[at].places = append(list[at].places, i)
		}
	}
	return list
}

// askAll tells answered of each question that a node answers, until the audit gives up on the node.
func (a *Audit) askAll(ctx context.Context, n *node, questions []question, answered func(question, history.Op)) {
	ask := func(q question) {
		if n.givenUp.Load() || ctx.Err() != nil {
			return
		}
		if op := a.ask(ctx, q); op.Outcome == history.OK {
			answered(q, op)
		}
	}
	var asking errgroup.Group
	asking.SetLimit(workers)
	for i, q := range questions {
		// The first goes alone, so that a node which does not serve yet is not asked by many. A search keeps
		// the cores busy, so there workers would only cost more, unless the nodes make them wait.
		if i == 0 || len(questions) <= fewQuestions || a.Hurried && !a.Layout.Waits {
			ask(q)
			continue
		}
		asking.Go(func() error {
			ask(q)
			return nil
		})
	}
	_ = asking.Wait() // none of them fails
}
