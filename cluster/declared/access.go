package declared

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// accessKey is the key on which an attached run tries its credentials. No scan shows it.
const accessKey = "stalemate-access"

var errNoAccess = errors.New("rejects the credentials")

// rejectionWords match the usual ways in which a client library says that credentials are no good.
var rejectionWords = regexp.MustCompile(`(?i)unauthori[sz]ed|unauthenticated|forbidden|not authori[sz]ed|(access|permission)[ _]?denied|\b(noauth|wrongpass|noperm)\b|` +
	`authentication[ _]?(fail|error|required)|(status|http|code)\W{0,3}40[13]\b|` +
	`(invalid|expired|bad)\W?(auth\w* )?(token|credential|password)|(token|credentials?|password)( (is|has|have|are))?\W?(invalid|expired)`)

// rejects reports whether a reply turns down the credentials. A driver can say so only in its own
// words. Those may mislead, so they neither change an operation's outcome nor excuse it.
func (a *attached) rejects(verb history.Kind, reply cluster.Reply) bool {
	declared := a.file.Client.Verbs.Find(string(verb))
	return reply.Rejected || declared != nil && declared.Driven() && rejectionWords.MatchString(reply.Error)
}

// checkAccess fails unless the cluster lets the run read, delete and write. Otherwise the steps
// would fail for want of credentials, and that would pass for a fault of the system.
func (a *attached) checkAccess(ctx context.Context) error {
	if readers, err := a.tryOn(ctx, a.takersOf(history.Get), history.Get); err != nil && len(readers) == 0 {
		return err
	}
	// A delete comes first, so that no key is made which could not be removed. It also shows which nodes take writes.
	deleters, err := a.tryOn(ctx, a.takersOf(history.Delete), history.Delete)
	if errors.Is(err, errNoAccess) {
		return err
	}
	candidates := a.takersOf(a.writeVerb())
	if i := slices.IndexFunc(candidates, func(m *member) bool { return slices.Contains(deleters, m) }); i >= 0 {
		candidates = candidates[i : i+1]
	}
	if writers, err := a.tryOn(ctx, candidates, a.writeVerb()); len(writers) == 0 {
		return err
	}
	return nil
}

// tryOn returns the nodes on which a verb works, and why it does not on another. That need be
// no fault, since a follower may take no writes. But with errNoAccess it returns no node.
func (a *attached) tryOn(ctx context.Context, members []*member, verb history.Kind) (worked []*member, err error) {
	for _, m := range members {
		switch reply := a.onAccessKey(ctx, m, verb); {
		case a.rejects(verb, reply):
			return nil, rejection(m.Name, verb, reply)
		case reply.Value != nil:
			return nil, fmt.Errorf("%s %w, it seems: it has the value %.100q for a key that nobody wrote", m.Name, errNoAccess, *reply.Value)
		case reply.Outcome == history.OK:
			worked = append(worked, m)
		default:
			err = fmt.Errorf("%s takes no %s, perhaps for want of credentials: %s", m.Name, verb, reply.Error)
		}
	}
	return worked, err
}

// writeVerb is the plainest verb with which the system gives a key a value.
func (a *attached) writeVerb() history.Kind {
	for _, verb := range []history.Kind{history.Put, history.Create} {
		if len(a.takersOf(verb)) > 0 {
			return verb
		}
	}
	return history.Append
}

// stillAdmits reports whether a node that has rejected an operation takes one of that sort on accessKey.
func (a *attached) stillAdmits(ctx context.Context, m *member, rejected history.Kind) bool {
	verb := rejected
	switch rejected {
	case history.CAS, history.Batch, history.Txn:
		verb = a.writeVerb()
	case history.Scan, history.CatchUp:
		verb = history.Get
	}
	return a.takes(m.Role, verb) && a.onAccessKey(ctx, m, verb).Outcome == history.OK
}

func (a *attached) onAccessKey(ctx context.Context, m *member, verb history.Kind) cluster.Reply {
	op := history.Op{Node: m.Name, Kind: verb, Key: accessKey}
	if commonVerbs[verb].Operands == cluster.KeyValue {
		op.Value = new("1")
	}
	return a.visit(ctx, cluster.Request{Op: op}, a.send)
}

func rejection(node string, verb history.Kind, reply cluster.Reply) error {
	return fmt.Errorf("%s %w for a %s: %s", node, errNoAccess, verb, reply.Error)
}
