package cluster

import (
	"context"
	"errors"
)

// Explorable is a Plan whose system can be explored. The plan has the user's
// own settings, on which the space may depend.
type Explorable interface {
	Space(want Want) Space
}

// Space declares what generated cases are made of: single steps and settings,
// never a sequence that is known to fail. A setting is written as after --set.
type Space struct {
	Themes []Theme
	// Fixed names the fields, such as "cluster.lease", that say what is promised.
	// Shrinking leaves them alone.
	Fixed []string
	// Counts names, for each role, the setting that says how many nodes have it.
	Counts map[string]string
	// Jobs is how many clusters to run at once, or JobsByCost; 0 is two for each core.
	Jobs int
	// Streak, unless 0, is how many cases in a row have one theme and the same
	// options, for a system in which other settings mean another cluster.
	Streak int64
	// Waves says that the cases of a streak also have the same faults and sleeps, and run at once
	// on one cluster. The Plan is then a Sharer.
	Waves bool
	// SearchSettings make a case cheaper and should change no outcome.
	// The search runs with them, and with its files in memory if there are any.
	// What it finds is confirmed and saved without.
	SearchSettings []string
	// Rewrites are tried in order. They bring the many forms of one bug to one shape.
	Rewrites []Rewrite
	// Paths names the parameters that send an operation down another path of the system. Like a
	// parameter that is true or false, each is then among the things that a bug may need.
	Paths []string
	// KindOfKey, unless nil, sorts keys and prefixes by the part of the system that keeps them. A
	// listed bug then accounts only for failures on the kinds of key that its scenario uses.
	KindOfKey func(key string) string
	// Unasked are steps that the system also takes by itself, and that a
	// history therefore does not show, except as a change of leader.
	Unasked []string
	// Hastening names the settings, such as "options.buffer", with which large values set those steps off.
	Hastening []string
	// Incomplete, unless nil, says why a part of the space is missing. A search of the rest cannot pass.
	Incomplete error
}

// JobsByCost has a search measure its first cluster, and run as many at once as the machine has room for.
const JobsByCost = -1

// Theme is one sort of case. Whatever its moves do, its checks must hold on a
// correct system.
//
// Its steps are templates. {NAME} stands for a word of that name, the same one
// throughout a move, and {other-NAME} for a different one. {later-NAME} comes
// after it in the pool, and is as often near as far.
type Theme struct {
	Weight int
	// Settings, checks among them, are in each of its cases.
	Settings []string
	// Options are in some: each is a list of settings of which a case has at most one.
	Options [][]string
	// Tunings are further options, each with a share of its own. They are drawn in order.
	Tunings []Tuning
	Pools   []Pool
	Moves   []Move
	// Guests lets further cases share a run, and so its start, its options and its faults. It has, for each
	// of them, the pools that take the place of those with the same names, so that its keys are its own.
	Guests [][]Pool
	// OwnFacts are those that each case of a run has for itself. A move that changes any other is taken once for all.
	OwnFacts []string
	// Facts are true at the start. So are the text and the path of each option in the case.
	Facts []string
	// Opening and Closing begin and end each case, and ReadBack follows the
	// moves that ask for it. Each is written out for all of the case's words.
	// The audit comes after Closing, which therefore need not read the keys back.
	Opening, ReadBack, Closing []string
	// Length is the most moves in a case.
	Length int
	// Races is the share of cases in which some moves run at once.
	Races float64
}

// Tuning is an option that some of a theme's cases have.
type Tuning struct {
	// Choices are settings, of which a case has at most one. A path that is set already stays as it is.
	Choices []string
	// Share is the share of cases that have one.
	Share float64
	// With are the settings that it needs. They are added unless their paths are set.
	With []string
	// Unless are the facts that rule it out, such as an option that the system refuses beside it.
	Unless []string
}

// Pool is the words that one name in a template may stand for.
type Pool struct {
	Name  string
	Words []Word
	// Least and Most, unless Most is 0, bound how many of them one case uses.
	Least, Most int
}

// Word can be used while the fact that it needs, if any, is true.
type Word struct{ Text, Needs string }

// Move is a step that a case may take.
type Move struct {
	Step   string
	Weight int
	// Share is the share of cases that have the move at all; 0 is all of them.
	Share float64
	// Needs must be true, and Unless false, for the move to be taken. It makes
	// Gives true and Takes false.
	Needs, Unless, Gives, Takes string
	// Burst, unless 0, is the most times in a row that it is taken, with new words each time.
	Burst int
	// Then follows at once.
	Then []string
	// Overlap, unless nil, follows Then.
	Overlap *Overlap
	// Undo follows a few moves later, and makes Gives false again.
	Undo []string
	// ReadBack asks for the theme's, and Alone keeps the move out of races.
	ReadBack, Alone bool
}

// Overlap is a step that a fault keeps waiting, and what a case does meanwhile.
type Overlap struct {
	// Step waits, and Await returns once it does.
	Step, Await string
	// Meanwhile has a branch for each entry, which takes those steps and then a few moves that may race. End runs beside them, and lets Step go on.
	Meanwhile [][]string
	End       []string
	// After follows once all have returned.
	After []string
}

// OtherSide names a pool that a search fills with the parameter by which a restart names the other side's software.
// A theme that has the pool is left out if there is no other side, and must come after those that do not.
const OtherSide = "against"

// Rewrite names a plainer verb that often has the same effect as another.
type Rewrite struct {
	// From is a verb, and perhaps a role after it. To is a verb, or empty if
	// the step can often be left out.
	From, To string
	// Beside limits it to cases that need something else too. A bug that needs
	// nothing but From is then told apart from one that needs nothing but To.
	Beside bool
}

// Reuser is a Plan that can take over the nodes of an earlier one, so that a case
// need not wait for a cluster to start.
type Reuser interface {
	// Inherit stands for Prepare and Start. The old cluster has the same Want
	// and the same Env but for its recorder, and every fault on it that can be
	// undone has been. Nothing that was written to it may show in the new one,
	// which replaces it. After *UnsupportedError the old one is as it was.
	Inherit(ctx context.Context, old Cluster, env Env) (Cluster, Software, error)
}

// Sharer is a Reuser whose cases can run at once on the same nodes, each under names of its own.
type Sharer interface {
	Reuser
	// Share stands for Prepare and Start. It returns the cluster as this plan's steps are to see it: no
	// key of another plan shows there. Only env's recorder is its own. Faults go to host, and so does Close.
	Share(host Cluster, env Env) (Cluster, Software, error)
}

// ErrNotInherited is Inherit's way to ask for a cluster of its own.
var ErrNotInherited = errors.New("the cluster cannot be reused")

// Publisher is a System that can list its releases.
type Publisher interface {
	// Releases lists those that it can run, in any order. If the full list is
	// out of reach, it gives those in the cache, and an error that says why.
	Releases(ctx context.Context, progress Progress) ([]string, error)
}
