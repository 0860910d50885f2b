package hugegraph

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jacoco"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/internal/coverage"
)

// OpenMeter implements cluster.Measurable.
func (p *plan) OpenMeter(ctx context.Context, other cluster.Plan, dir string, progress cluster.Progress) (coverage.Meter, error) {
	otherPlan, compared := other.(*plan)
	if !compared {
		return nil, cluster.Unsupported("HugeGraph's code is measured only where it differs from the other side's")
	}
	own, hasJars := p.launcher.(*jvm.Launcher)
	theirs, bothHave := otherPlan.launcher.(*jvm.Launcher)
	if !hasJars || !bothHave {
		return nil, cluster.Unsupported("a stand-in for HugeGraph has no jars")
	}
	meter, err := jacoco.Open(ctx, own.Java(), own.Jars(), theirs.Jars(), dir, progress)
	if err != nil {
		return nil, err
	}
	return meter, nil
}
