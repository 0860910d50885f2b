package declared

import (
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// This file has the parts of an examination that are about several nodes.

// spare is a node of a role that can be done without: a follower if it has one, and else its last.
func (e *examination) spare(role *spec.Role) *member {
	members := e.withRole(role.Name)
	if role.Leader != nil && len(members) > 1 {
		if follower, err := e.find(e.ctx, role.Name, false); err == nil {
			return e.member(follower)
		}
	}
	return members[len(members)-1]
}

// tryFollower catches a refusal that is reported as something else, which would pass for an outage.
func (e *examination) tryFollower() {
	role := e.file.Led()
	if role == nil || e.counts[role.Name] < 2 {
		return
	}
	m, refused := e.spare(role), []string{}
	var err error
	for i := 0; err == nil && i < len(role.LeaderOnly); i++ {
		_, err = e.send(m, e.sample(history.Kind(role.LeaderOnly[i])), history.Refused)
		refused = append(refused, string(role.LeaderOnly[i]))
	}
	e.note(role.Name+" follower", role.At, "refuses "+strings.Join(refused, ", "), err)
}

func (e *examination) tryOwnFaults() {
	for _, f := range e.file.Faults {
		for _, role := range e.roles() {
			if !f.Strikes(role.Name) {
				continue
			}
			m := e.spare(role)
			ctx, cancel := e.within(e.ctx, e.file.StartTimeout)
			_, undo, err := e.Inject(ctx, f.Name, m.Name)
			if err == nil {
				_, err = undo(ctx)
			}
			cancel()
			e.note(role.Name+" "+f.Name, f.At, "lands, and is undone", err)
		}
	}
}

func (e *examination) tryMembership(role *spec.Role) {
	if role.Leave == nil || e.counts[role.Name] < 2 {
		return
	}
	m := e.spare(role)
	_, err := e.Leave(e.ctx, m.Name)
	e.note(role.Name+" leave", role.At, "removes "+m.Name, err)
	if err == nil && role.Join != nil {
		_, err = e.Join(e.ctx, m.Name)
		e.note(role.Name+" join", role.At, "adds it again, with no data", err)
	}
}
