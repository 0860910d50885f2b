package testbed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// leaderInterval is the time between questions to a leader, and to every node
	// while a group has none. followerInterval applies otherwise.
	leaderInterval   = 200 * time.Millisecond
	followerInterval = 2 * time.Second
	// leaderTimeout is how long a leader may take to answer. After it, its groups
	// count as having had no leader since the question was put.
	leaderTimeout = time.Second
)

// watchLeaders records who leads each group now, and every change until stop is called.
func (t *Testbed) watchLeaders(ctx context.Context) (stop func()) {
	reporter, ok := t.Cluster.(cluster.LeaderReporter)
	if !ok {
		return func() {}
	}
	recorder := t.recorder
	log := newLeaderLog(func(group, leader string, at int64) {
		recorder.Span(history.Op{Kind: history.LeaderChange, Node: leader, Args: []string{group}, Outcome: history.OK}, at, at)
	})
	ask := func(ctx context.Context, node string) {
		log.asking(node, recorder.Now())
		question, cancel := recorder.WithTimeout(ctx, leaderTimeout, context.DeadlineExceeded)
		defer cancel()
		groups, err := reporter.Leads(question, node)
		switch {
		case ctx.Err() != nil:
		case err != nil && question.Err() != nil:
			log.silent(node)
		default:
			log.answered(node, groups, recorder.Now())
		}
	}
	nodes := t.job.Plan.Layout().Nodes
	askAll := func() {
		var round sync.WaitGroup
		for _, n := range nodes {
			round.Go(func() { ask(ctx, n.Name) })
		}
		round.Wait()
	}
	askAll() // or a first step could depose a leader that was never recorded
	watching, cancel := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	for _, n := range nodes {
		watchers.Go(func() {
			for pace.Sleep(watching, leaderInterval) == nil {
				if log.due(n.Name, recorder.Now()) {
					ask(watching, n.Name)
				}
			}
		})
	}
	return func() {
		cancel()
		watchers.Wait()
		if log.leads("") { // the last step may have ended with an election
			askAll()
		}
		log.close(recorder.Now())
	}
}

// leaderLog turns the nodes' answers into changes of leader. Of two nodes that
// both say they lead, it believes the one that began to say so later.
type leaderLog struct {
	// record is given an empty leader for a group that has none.
	record func(group, leader string, at int64)

	mu     sync.Mutex
	groups map[string]leadership
	nodes  map[string]lastQuestion
}

// leadership is a group's last recorded change.
type leadership struct {
	leader string
	since  int64
}

// lastQuestion is the last one that was put to a node.
type lastQuestion struct {
	at      int64
	pending bool
	// claims is the node's last answer, which may be to an earlier question.
	claims []string
}

func newLeaderLog(record func(group, leader string, at int64)) *leaderLog {
	return &leaderLog{record: record, groups: map[string]leadership{}, nodes: map[string]lastQuestion{}}
}

// leads reports whether a node leads any group. With no name, it reports whether any group has no leader.
func (l *leaderLog) leads(node string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, g := range l.groups {
		if g.leader == node {
			return true
		}
	}
	return false
}

// due reports whether it is time to ask the node again.
func (l *leaderLog) due(node string, now int64) bool {
	if l.leads("") || l.leads(node) {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return now-l.nodes[node].at >= int64(followerInterval)
}

func (l *leaderLog) asking(node string, now int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nodes[node] = lastQuestion{at: now, pending: true, claims: l.nodes[node].claims}
}

// silent keeps the node's claims, so that repeating them when it wakes deposes no successor.
func (l *leaderLog) silent(node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.vacate(node, nil, l.nodes[node].at)
}

func (l *leaderLog) answered(node string, claims []string, now int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier := l.nodes[node]
	l.nodes[node] = lastQuestion{at: earlier.at, claims: claims}
	l.vacate(node, claims, now)
	for _, group := range claims {
		old := l.groups[group].leader
		if old == node || old != "" && slices.Contains(earlier.claims, group) {
			continue
		}
		// An election can be over before the old leader's silence has timed out.
		if asked := l.nodes[old]; asked.pending && now-asked.at > int64(leaderInterval) {
			l.change(group, "", asked.at)
		}
		l.change(group, node, now)
	}
}

// vacate ends the node's leadership of all groups but those that it keeps.
func (l *leaderLog) vacate(node string, keeps []string, at int64) {
	for _, group := range slices.Sorted(maps.Keys(l.groups)) {
		if l.groups[group].leader == node && !slices.Contains(keeps, group) {
			l.change(group, "", at)
		}
	}
}

// close repeats which groups have no leader, so that the history says for how long.
func (l *leaderLog) close(now int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.vacate("", nil, now)
}

func (l *leaderLog) change(group, leader string, at int64) {
	at = max(at, l.groups[group].since)
	l.groups[group] = leadership{leader, at}
	l.record(group, leader, at)
}
