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

// Select waits until exactly one node says that it leads. A follower is the first that answers otherwise.
func (r *running) Select(ctx context.Context, name string) (string, error) {
	all := r.selectors()
	s := all[slices.IndexFunc(all, func(s selector) bool { return s.Name == name })]
	ctx, cancel := r.within(ctx, r.file.StartTimeout)
	defer cancel()
	var problem error
	for patience := leaderPatience; ; patience += electionGap {
		leaders, followers, why := r.poll(ctx, s.Role, patience)
		switch {
		case len(leaders) == 1 && s.leads:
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
			return "", r.file.Roles.Find(s.Role).Leader.At.Errorf("%w: %w", context.Cause(ctx), problem)
		}
	}
}

// poll asks all of a role's nodes at once. why is the answer of the first.
func (r *running) poll(ctx context.Context, role string, patience time.Duration) (leaders, followers []string, why error) {
	ctx, cancel := r.within(ctx, patience)
	defer cancel()
	members := r.withRole(role)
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
