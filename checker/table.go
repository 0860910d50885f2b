package checker

import "github.com/stalemate-dev/stalemate/checker/internal/register"

// table has every check, in the order that results list them. A new check is a
// file that declares a check, and a line here.
var table = []check{
	stalenessCheck,
	lostReadsCheck,
	linearizableCheck,
	monotonicCheck,
	viewsAgreeCheck,
	atomicCheck,
	lostUpdatesCheck,
	isolationCheck,
	availabilityCheck,
	leaderlessCheck,
	latencyCheck,
	countersCheck,
	phantomCheck,
	malformedCheck,
	unrepeatableCheck,
	listsCheck,
	invariantsCheck,
	crashCheck,
	outcomeCheck,
	failuresCheck,
	auditCheck,
}

// check declares all that the parser, the help, the run and the reports need to
// know about one check. See phantom.go for a short one, and counters.go for one with rules.
type check struct {
	name, help string
	// always says that the check cannot be turned off, and holds if it has nothing to judge.
	always bool
	// unlistedIfIdle leaves the check out of a result in which it judged nothing.
	unlistedIfIdle bool
	finds          []findingKind
	// nothingToJudge is why the check is inconclusive if no operation could have broken it.
	nothingToJudge string

	// parse reads the check's YAML value, which is empty for true, and fills in the
	// fields below on a copy of the declaration. Without it, the value is true or false.
	parse func(c *check, value string) error
	// nodes are the nodes and roles that the value names.
	nodes []string
	// value is the setting that results show after the check's name.
	value string

	// allowance is the staleness check's.
	allowance register.Allowance
	// judge is called once, with the whole history.
	judge func(*run, *checkState)
	// byKey starts a check that looks at one key at a time, during its stage.
	byKey func(*run, *checkState) keyJudge
	stage stage
}

// findingKind is a Finding.Kind, and its wording as Headlines returns it.
type findingKind struct{ name, headline string }

// keyJudge is given each key once run.key holds that key's operations. finish,
// if set, is called after the last key.
type keyJudge struct {
	judge  func(*key)
	finish func()
}

// stage orders the checks of one key. A check may hide the reads that it reports
// from later checks, which would report them again under another name.
type stage int

const (
	seesAllReads stage = iota
	hidesLostReads
	afterLostReads
	seesUnreportedReads
)

// Info describes a check, for help and completion.
type Info struct {
	// Name is what Checks.Set takes, unless the check is always on.
	Name   string
	Help   string
	Always bool
	// Finds lists the check's kinds of finding.
	Finds []string
}

// List describes every check, in the order that results list them.
func List() (list []Info) {
	for _, c := range table {
		info := Info{Name: c.name, Help: c.help, Always: c.always}
		for _, kind := range c.finds {
			info.Finds = append(info.Finds, kind.name)
		}
		list = append(list, info)
	}
	return list
}

// FindingKinds returns every Finding.Kind, in the order that results list them.
func FindingKinds() (kinds []string) {
	for _, info := range List() {
		kinds = append(kinds, info.Finds...)
	}
	return kinds
}

// Headlines says, for each Finding.Kind, what the node did: "served a stale
// value of %s". Where a headline has %s, it stands for the key.
func Headlines() map[string]string {
	headlines := map[string]string{}
	for _, c := range table {
		for _, kind := range c.finds {
			headlines[kind.name] = kind.headline
		}
	}
	return headlines
}
