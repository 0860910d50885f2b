package cluster

import "context"

// Scoped is a Plan that can say to which of a system's users its scenario applies.
type Scoped interface {
	// Scope is called after Prepare.
	Scope(ctx context.Context) (Scope, error)
}

// Scope is how a scenario goes beyond what every user of a configuration has.
type Scope struct {
	// Features are what its steps do that an application may not, such as "transactions".
	Features []string
	// Roles names the roles that a deployment may lack, as features, such as "secondaries".
	Roles map[string]string
	// Options are those that it turns on and the user's own file leaves off, each as NAME=VALUE.
	Options []string
	// Unpinned are the values of the user's file that it leaves to the releases' defaults, which differ.
	Unpinned []string
}
