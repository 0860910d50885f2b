package attach

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
)

// undoings names the fault that each verb undoes.
var undoings = map[string]string{"restart": kill, "resume": pause, "rejoin": partition}

// plan is a system's attached plan, held to the file's faults.
type plan struct {
	cluster.Plan
	runtime *runtime
	site    *cluster.Site
	// refusal is about the first fault that the file does not list.
	refusal error
	// strikes are the faults that the steps may inject.
	strikes []strike
}

func (r *runtime) Adapt(system cluster.System, whole cluster.Plan) (cluster.Plan, error) {
	site := r.site
	site.Prefix, site.Memo = keyPrefix+strings.ToLower(rand.Text()[:10])+"_", &cluster.Memo{System: system.Name()}
	p, err := r.adapt(system, whole, &site)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (r *runtime) adapt(system cluster.System, whole cluster.Plan, site *cluster.Site) (*plan, error) {
	attachable, ok := whole.(cluster.Attachable)
	if !strings.EqualFold(system.Name(), r.System) {
		return nil, r.At.Errorf("this file is for %.40s, and the scenario is for %s", r.System, system.Name())
	} else if !ok {
		return nil, r.At.Errorf("%s cannot be attached to", system.Name())
	}
	attached, err := attachable.Attach(site)
	return &plan{Plan: attached, runtime: r, site: site}, r.At.Wrap(err)
}

// Layout offers the link faults too, so that a scenario which has one is refused for the true reason.
func (p *plan) Layout() cluster.Layout {
	layout := p.Plan.Layout()
	layout.Networked = true
	return layout
}

func (p *plan) Admit(req cluster.Request) error {
	if !req.Fault {
		return p.Plan.Admit(req)
	}
	fault := string(req.Kind)
	if undone := undoings[fault]; undone != "" {
		fault = undone
	}
	if req.Peer != "" && p.refusal == nil {
		p.refusal = errors.New("on an attached cluster, a fault takes one node and no peers")
	}
	for _, node := range p.site.Nodes {
		which := strike{fault, node.Name}
		switch {
		case req.Node != node.Name && (req.Node != "" || req.Role != "" && req.Role != node.Role):
		case p.runtime.faultOn(which) != nil:
			p.strikes = appendNew(p.strikes, which)
			p.runtime.plan(which)
		case p.refusal == nil:
			p.refusal = p.runtime.notListed(which)
		}
	}
	return nil
}

// Prepare refuses a fault as a release would, so that a suite passes over its scenario.
func (p *plan) Prepare(ctx context.Context, want cluster.Want) (cluster.Software, error) {
	if p.refusal != nil {
		return cluster.Software{}, cluster.Unsupported("%v", p.refusal)
	}
	_, err := p.Plan.Prepare(ctx, want)
	return cluster.Software{Release: p.runtime.Release, Nodes: slices.Clone(p.Layout().Nodes)}, err
}

// Start first refuses a fault that would do harm, so that the run has touched nothing.
func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	for _, which := range p.strikes {
		if _, err := p.runtime.describe(ctx, which); err != nil {
			return nil, err
		}
	}
	env.Progress.Note("this run's keys begin with " + p.site.Prefix)
	s := p.runtime.open.Load()
	s.changes.origin, s.changes.guardArgs = origin{p.runtime.source, p.site.Prefix, p.site.Memo}, p.runtime.guardArgs
	p.site.Visit = newVisit(s, env.Progress)
	connected, err := p.Plan.Start(ctx, env)
	if err != nil {
		return nil, errors.New(p.site.Redact(err.Error()))
	}
	return connected, nil
}
