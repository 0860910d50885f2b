package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
)

// livePods is a namespace of somebody else's pods. Each is labelled with its controller's name, and only sleeps.
type livePods struct {
	*liveStore
	t                            *testing.T
	kubeconfig, namespace, image string
}

func (p *livePods) kubectl(input string, args ...string) string {
	p.t.Helper()
	return testenv.Kubectl(p.t, input, append([]string{"--namespace", p.namespace}, args...)...)
}

// container has more fields, which begin with a comma.
func (p *livePods) container(name, more string) string {
	return fmt.Sprintf(`{name: %s, image: %q, command: [sleep, "600"]%s}`, name, p.image, more)
}

func (p *livePods) controller(kind, name, podFields string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}}, template: {
  metadata: {labels: {app: %[2]s}, annotations: {kubectl.kubernetes.io/default-container: server}},
  spec: {terminationGracePeriodSeconds: 1, %s}}}}
`, kind, name, podFields)
}

// pod returns the name and the id of a controller's pod.
func (p *livePods) pod(app string) (name, id string) {
	name, id, _ = strings.Cut(p.kubectl("", "get", "pods", "--selector=app="+app, "--output=jsonpath={.items[0].metadata.name} {.items[0].metadata.uid}"), " ")
	return name, id
}

// strike runs steps on a controller's pod, with more fields under "pods:".
func (p *livePods) strike(app, more, steps string) reports.Run {
	name, _ := p.pod(app)
	pods := fmt.Sprintf("pods: {kubeconfig: %q, namespace: %s, selector: app=%s, faults: [kill, pause]%s}", p.kubeconfig, p.namespace, app, more)
	return p.run(p.t, ", pod: "+name, pods, "put store-0 k, "+steps+", get store-0 k")
}

func (p *livePods) expectRefusal(app, more, steps, want string) {
	p.t.Helper()
	_, before := p.pod(app)
	run := p.strike(app, more, steps)
	if _, after := p.pod(app); run.Exit != reports.ExitInconclusive || !strings.Contains(run.Reasons[0], want) || after != before {
		p.t.Errorf("%s on %s: want %q and the same pod; got exit status %d, %q and %s for %s", steps, app, want, run.Exit, run.Reasons, after, before)
	}
}

func TestFaultsOnPods(t *testing.T) {
	kubeconfig, image := testenv.Kubernetes(t)
	p := &livePods{newLiveStore(t), t, kubeconfig, testenv.Namespace(t, "privileged"), image}
	server := "containers: [" + p.container("server", "") + "]"
	withData := "containers: [" + p.container("server", ", volumeMounts: [{name: data, mountPath: /data}]") + "]"
	lasting := withData + fmt.Sprintf(", volumes: [{name: data, hostPath: {path: %q}}]", t.TempDir())
	p.kubectl(strings.Join([]string{
		p.controller("StatefulSet", "meshed", "shareProcessNamespace: true, "+strings.Replace(lasting, "[", "["+p.container("proxy", "")+", ", 1)),
		p.controller("StatefulSet", "scratch", withData+", volumes: [{name: data, emptyDir: {}}]"),
		p.controller("StatefulSet", "hooked", "containers: ["+p.container("server", ", lifecycle: {preStop: {exec: {command: [sleep, '0']}}}")+"]"),
		p.controller("StatefulSet", "needed", lasting),
		p.controller("ReplicaSet", "replica", "shareProcessNamespace: true, "+server),
		"---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: needed}, spec: {minAvailable: 1, selector: {matchLabels: {app: needed}}}}",
	}, ""), "apply", "--filename=-")
	for _, app := range []string{"meshed", "scratch", "hooked", "needed", "replica"} {
		p.kubectl("", "wait", "--for=create", "--timeout=3m", "pod", "--selector=app="+app)
		p.kubectl("", "wait", "--for=condition=Ready", "--timeout=3m", "pod", "--selector=app="+app)
	}

	p.expectRefusal("scratch", "", "pause store-0", "ignores SIGSTOP")
	p.expectRefusal("scratch", "", "kill store-0", "allow: [volume/data, container-files]")
	p.expectRefusal("hooked", ", allow: [container-files]", "kill store-0", "preStop hook")
	p.expectRefusal("needed", "", "kill store-0", "disruption budget")
	p.expectRefusal("replica", ", allow: [container-files]", "kill store-0", "under another name")

	run := p.strike("meshed", "", "pause store-0, resume store-0, kill store-0, restart store-0")
	expectRun(t, run, reports.ExitOK)
	if !strings.Contains(run.Faults[0].Proof, "container server in pod meshed-0, 1 in all") {
		t.Errorf("the pause was not of the server alone: %s", run.Faults[0].Proof)
	}
	// The pause must find the pod under its new name.
	expectRun(t, p.strike("replica", ", allow: [new-name, container-files]", "kill store-0, restart store-0, pause store-0"), reports.ExitOK)
}
