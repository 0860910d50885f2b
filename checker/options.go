package checker

import (
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Engine chooses what decides staleness and linearizability.
type Engine string

// The engines.
const (
	// Auto computes the bound directly where it can, and has porcupine confirm it.
	Auto Engine = "auto"
	// Porcupine uses porcupine alone.
	Porcupine Engine = "porcupine"
)

// ParseEngine reads an engine's name, in any letter case. Empty means Auto.
func ParseEngine(name string) (Engine, error) {
	if name = strings.TrimSpace(name); name == "" {
		return Auto, nil
	}
	return spell.Pick("engine", name, Auto, Porcupine)
}

// The budgets that zero stands for.
const (
	DefaultTimeBudget   = 30 * time.Second
	DefaultMemoryBudget = 256 << 20
)

// Options say how to judge. The zero value runs the checks that are always on.
type Options struct {
	// Checks are all that run: those in the history's header are not added.
	Checks Checks
	Engine Engine
	// TimeBudget limits porcupine. It is turned into a number of steps, so that
	// a history gets the same result on any machine that takes them in time.
	TimeBudget time.Duration
	// MemoryBudget limits, in bytes, what one search by porcupine may hold.
	MemoryBudget int64
	// Initial is what every key holds at the start. Nil means that keys start absent.
	Initial *string
}
