package clustertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// SystemTest says how [TestSystem] starts a system.
type SystemTest struct {
	System  cluster.System
	Runtime cluster.Runtime
	// Release and Build are both empty for the system's default.
	Release, Build string
	// Settings is what a scenario would have under "cluster:", as YAML.
	Settings string
	// Key is the key to write and read. The default is "k".
	Key string
}

// TestSystem starts a cluster, and returns the first way in which the system
// breaks the contract of package cluster. The system needs the verbs put and
// get, on one node. It checks that:
//
//   - the verbs and the layout are well formed;
//   - Configure and Admit start no process;
//   - a key starts absent, and a put is read back;
//   - Do returns when its context ends, even if the node is paused;
//   - a killed node acknowledges nothing, and serves again after Recover;
//   - no node crashes, and no process outlives Close.
//
// It counts the caller's child processes, so no other test may start one meanwhile.
func TestSystem(ctx context.Context, test SystemTest) error {
	if err := checkVerbs(test.System.Verbs()); err != nil {
		return err
	}
	before := childProcesses()
	plan, err := test.System.Configure(func(settings any) error {
		return yaml.UnmarshalWithOptions([]byte(cmp.Or(test.Settings, "{}")), settings, yaml.Strict())
	})
	if err != nil {
		return fmt.Errorf("configuring: %w", err)
	}
	if err := checkLayout(plan.Layout()); err != nil {
		return err
	}
	c := &systemClient{key: cmp.Or(test.Key, "k"), timeout: plan.Layout().Timeout}
	if c.node, err = nodeForPutAndGet(plan.Layout(), test.System.Verbs()); err != nil {
		return err
	}
	if err := errors.Join(plan.Admit(c.request(history.Put, new("0"))), plan.Admit(c.request(history.Get, nil))); err != nil {
		return fmt.Errorf("admitting a put and a get: %w", err)
	}
	if started := newChildProcesses(before); len(started) > 0 {
		return fmt.Errorf("configuring started the processes %v", started)
	}
	want := cluster.Want{Release: test.Release, Build: test.Build, Progress: silentProgress{}}.On(test.Runtime)
	software, err := plan.Prepare(ctx, want)
	if err != nil {
		return fmt.Errorf("preparing: %w", err)
	}
	if !slices.EqualFunc(software.Nodes, plan.Layout().Nodes, func(a, b history.Node) bool { return a.Name == b.Name }) {
		return errors.New("the software's nodes are not those of the layout")
	}
	if err := startAndCheck(ctx, test.Runtime, plan, c); err != nil {
		return err
	}
	if left := newChildProcesses(before); len(left) > 0 {
		return fmt.Errorf("the processes %v outlived the cluster", left)
	}
	return nil
}

// stepWord matches the names that a step can hold without quotes.
var stepWord = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

func checkNames[T any](what string, all []T, name func(T) string) error {
	seen := map[string]bool{}
	for _, item := range all {
		n := name(item)
		if !stepWord.MatchString(n) {
			return fmt.Errorf("the %s %q is not a word in lower case", what, n)
		} else if seen[n] {
			return fmt.Errorf("the %s %q comes twice", what, n)
		}
		seen[n] = true
	}
	return nil
}

func checkVerbs(verbs []cluster.Verb) error {
	for _, v := range verbs {
		if err := checkNames("parameter", v.Params, func(p cluster.Param) string { return p.Name }); err != nil {
			return fmt.Errorf("%s: %w", v.Name, err)
		}
		switch {
		case v.Operands != cluster.Words && len(v.Args) > 0:
			return fmt.Errorf("%s names Args, but its operands are not Words", v.Name)
		case v.Usual != "" && !v.Takes(v.Usual):
			return fmt.Errorf("%s is usually for the role %s, which does not take it", v.Name, v.Usual)
		}
	}
	return checkNames("verb", verbs, func(v cluster.Verb) string { return v.Name })
}

func checkLayout(layout cluster.Layout) error {
	if layout.Timeout <= 0 {
		return errors.New("the layout has no time-out")
	}
	return checkNames("node", layout.Nodes, func(n history.Node) string { return n.Name })
}

func nodeForPutAndGet(layout cluster.Layout, verbs []cluster.Verb) (history.Node, error) {
	takes := func(node history.Node, kind history.Kind) bool {
		return slices.ContainsFunc(verbs, func(v cluster.Verb) bool {
			return v.Name == string(kind) && v.Takes(node.Role) && (v.Usual == "" || v.Usual == node.Role)
		})
	}
	for _, node := range layout.Nodes {
		if takes(node, history.Put) && takes(node, history.Get) {
			return node, nil
		}
	}
	return history.Node{}, errors.New("no node takes both put and get")
}

func startAndCheck(ctx context.Context, runtime cluster.Runtime, plan cluster.Plan, c *systemClient) (err error) {
	closing := context.WithoutCancel(ctx)
	space, err := cluster.NewWorkspace()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, space.Close()) }()
	logs := filepath.Join(space.Dir, "conformance-logs")
	if err := os.Mkdir(logs, 0o777); err != nil {
		return err
	}
	if c.recorder, err = history.NewRecorder(io.Discard, history.Header{}); err != nil {
		return err
	}
	defer c.recorder.Close()
	sandbox, err := runtime.Open(ctx, space)
	if err != nil {
		return err
	}
	watcher := &crashWatcher{Sandbox: sandbox, logs: logs}
	defer func() { err = errors.Join(err, sandbox.Close(closing), watcher.crash()) }()
	env := cluster.Env{Sandbox: watcher, Dir: space.Dir, Logs: logs, Recorder: c.recorder, Progress: silentProgress{}}
	if c.cluster, err = plan.Start(ctx, env); err != nil {
		return fmt.Errorf("starting: %w", err)
	}
	defer func() { err = errors.Join(err, c.cluster.Close(closing)) }()
	for _, check := range []func(context.Context) error{c.checkReadBack, c.checkContext, c.checkRecovery} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// childProcesses lists the ids of this process's children.
func childProcesses() (ids []string) {
	files, _ := filepath.Glob("/proc/self/task/*/children")
	for _, file := range files {
		text, _ := os.ReadFile(file) // the thread may have ended
		ids = append(ids, strings.Fields(string(text))...)
	}
	return ids
}

func newChildProcesses(before []string) []string {
	return slices.DeleteFunc(childProcesses(), func(id string) bool { return slices.Contains(before, id) })
}
