package gate

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
)

// Each stage may go on until a share of the budget has passed. What it does not use goes to the later ones.
const (
	namedUntil   = 0.2
	batteryUntil = 0.45
	// The sweeps may take sweepShare of the budget, and the search gets the rest, but no less than searchShare.
	sweepShare  = 0.25
	searchShare = 0.25
	// Where nodes mostly wait, the named scenarios and the search run beside each other from the start. What is under way when they end takes the rest.
	waitingUntil       = 0.55
	waitingSearchUntil = 0.8
	// leastSweep is the shortest time in which a sweep gets past listing its calls.
	leastSweep = 2 * time.Second
)

func (g *gate) goesOn(ctx context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return ctx.Err() == nil && (!g.FailFast || g.report.Index().Exit() != reports.ExitViolated)
}

func (g *gate) share(share float64) time.Duration { return time.Duration(share * float64(g.For)) }

// until returns how long it is until a share of the budget has passed.
func (g *gate) until(share float64) time.Duration { return g.share(share) - time.Since(g.began) }
