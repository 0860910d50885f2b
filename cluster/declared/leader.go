package declared

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// leaderPatience is how long a silent node holds up a search for the leader, unless no other claims to lead.
	leaderPatience = time.Second
	electionGap    = 50 * time.Millisecond
)

var _ cluster.LeaderReporter = (*running)(nil)

// selector is a name for a role's leader, or for one of its followers.
type selector struct {
	cluster.Selection
	leads bool
}

// selectors are ROLE-leader and ROLE-follower and, if only one role has a leader, the same without the role.
func (p *plan) selectors() (all []selector) {
	led := slices.DeleteFunc(p.roles(), func(r *spec.Role) bool { return r.Leader == nil })
	for _, r := range led {
		prefixes := []string{r.Name + "-"}
		if len(led) == 1 {
			prefixes = append(prefixes, "")
		}
		for _, prefix := range prefixes {
			all = append(all, selector{cluster.Selection{Name: prefix + "leader", Role: r.Name}, true})
			if p.counts[r.Name] > 1 {
				all = append(all, selector{cluster.Selection{Name: prefix + "follower", Role: r.Name}, false})
			}
		}
	}
	return slices.DeleteFunc(all, func(s selector) bool { return p.file.Roles.Find(s.Name) != nil })
}

// ledSelector is the shortest name for the leader, or for a follower, of the role whose followers refuse verbs.
func (s *system) ledSelector(word string) string {
	led := s.file.Led()
	if slices.ContainsFunc(s.file.Roles, func(r *spec.Role) bool { return r.Name == word || r != led && r.Leader != nil }) {
		return led.Name + "-" + word
	}
	return word
}

// Leads implements cluster.LeaderReporter. A role is one group.
func (r *running) Leads(ctx context.Context, node string) (groups []string, err error) {
	m := r.member(node)
	if m.Role.Leader == nil || m.absent.Load() || !m.node.Process().Running() {
		return nil, nil
	}
	if err := r.ask(ctx, m, m.Role.Leader); errors.Is(err, client.ErrNo) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []string{m.Role.Name}, nil
}

// Select implements cluster.Selector.
func (r *running) Select(ctx context.Context, name string) (string, error) {
	all := r.selectors()
	s := all[slices.IndexFunc(all, func(s selector) bool { return s.Name == name })]
	return r.find(ctx, s.Role, s.leads)
}

// find waits until exactly one node of a role says that it leads. It returns that one, or else the first that answers otherwise.
func (r *running) find(ctx context.Context, role string, leads bool) (string, error) {
	ctx, cancel := r.within(ctx, r.file.StartTimeout)
	defer cancel()
	var problem error
	for patience := leaderPatience; ; patience += electionGap {
		leaders, followers, why := r.poll(ctx, role, patience)
		switch {
		case len(leaders) == 1 && leads:
			return leaders[0], nil
		case len(leaders) == 1 && len(followers) > 0:
			return followers[0], nil
		case ctx.Err() != nil && problem != nil:
		case len(leaders) == 1:
			problem = errors.New("no follower answers")
		case len(leaders) > 1:
			problem = fmt.Errorf("%s all say that they lead", strings.Join(leaders, ", "))
		default:
			problem = fmt.Errorf("no node says that it leads; %w", why)
		}
		if pace.Sleep(ctx, electionGap) != nil {
			return "", r.file.Roles.Find(role).Leader.At.Errorf("%w: %w", context.Cause(ctx), problem)
		}
	}
}

// poll asks all of a role's nodes at once. why is the answer of the first.
func (r *running) poll(ctx context.Context, role string, patience time.Duration) (leaders, followers []string, why error) {
	ctx, cancel := r.within(ctx, patience)
	defer cancel()
	members := r.withRole(role)
	if len(members) == 0 {
		return nil, nil, errors.New("no " + role + " is a member of the cluster")
	}
	answers := make([]error, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		asking.Go(func() { answers[i] = r.ask(ctx, m, m.Role.Leader) })
	}
	asking.Wait()
	for i, m := range members {
		if answers[i] == nil {
			leaders = append(leaders, m.Name)
		} else if errors.Is(answers[i], client.ErrNo) && m.node.Process().Running() {
			followers = append(followers, m.Name)
		}
	}
	return leaders, followers, fmt.Errorf("%s: %w", members[0].Name, answers[0])
}
