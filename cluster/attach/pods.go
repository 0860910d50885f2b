package attach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
)

// listProcesses prints the id, state and name of every process but its own shell, with no other program.
const listProcesses = `for p in /proc/[0-9]*; do
  [ "${p#/proc/}" != $$ ] && read -r stat <"$p/stat" && name=${stat#*(} && state=${stat##*) } && echo "${p#/proc/} ${state%% *} ${name%)*}"
done 2>/dev/null; true`

// inits are the programs that, as a container's first process, only wait for the server.
var inits = []string{"tini", "dumb-init", "docker-init", "catatonit", "sh", "bash", "dash"}

// pods reaches only those that match the file's selector.
type pods struct {
	client   *kube.Client
	selector string
}

func (p *pods) all(ctx context.Context) ([]*corev1.Pod, error) {
	return kube.List[*corev1.Pod](ctx, p.client, kube.Pods, p.selector)
}

// running returns the pod of a name.
func (p *pods) running(ctx context.Context, name string) (*corev1.Pod, error) {
	all, err := p.all(ctx)
	i := slices.IndexFunc(all, func(pod *corev1.Pod) bool { return pod.Name == name })
	switch {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, fmt.Errorf("no pod %s in namespace %s matches %s", name, p.client.Namespace, p.selector)
	case all[i].DeletionTimestamp != nil || all[i].Status.Phase != corev1.PodRunning || all[i].Status.PodIP == "":
		return nil, fmt.Errorf("pod %s is not running", name)
	}
	return all[i], nil
}

// podKill deletes a pod. Its controller must make another of that name, as a StatefulSet does.
type podKill struct {
	*pods
	name string
}

func (k podKill) describe() string {
	return fmt.Sprintf("deletes pod %s/%s, and waits for its controller to make it again", k.client.Namespace, k.name)
}

func (k podKill) inject(ctx context.Context) (proof string, err error) {
	pod, err := k.running(ctx, k.name)
	if err != nil {
		return "", untouchedError{err}
	} else if len(pod.OwnerReferences) == 0 {
		return "", untouchedError{fmt.Errorf("pod %s has no controller, so nothing would bring it back", k.name)}
	} else if err := k.client.Delete(ctx, kube.Pods, k.name); err != nil {
		return "", err
	}
	return fmt.Sprintf("pod %s, %s, is gone", k.name, pod.UID), until(ctx, func() error {
		all, err := k.all(ctx)
		if slices.ContainsFunc(all, func(now *corev1.Pod) bool { return now.UID == pod.UID }) {
			return errors.New("the pod is still there")
		}
		return err
	})
}

func (k podKill) undo(ctx context.Context) (proof string, err error) {
	err = until(ctx, func() error {
		pod, err := k.running(ctx, k.name)
		if err == nil {
			proof = fmt.Sprintf("pod %s, %s, runs", k.name, pod.UID)
		}
		return err
	})
	return proof, err
}

// podPause stops the processes of a pod's first container, from a shell inside it.
type podPause struct {
	*pods
	name string
}

func (p podPause) describe() string {
	return fmt.Sprintf("sends SIGSTOP, and later SIGCONT, to the processes in the first container of pod %s/%s", p.client.Namespace, p.name)
}

func (p podPause) inject(ctx context.Context) (proof string, err error) { return p.signal(ctx, "STOP") }

func (p podPause) undo(ctx context.Context) (proof string, err error) { return p.signal(ctx, "CONT") }

// signal returns once the state of every process shows that it has obeyed.
func (p podPause) signal(ctx context.Context, signal string) (proof string, err error) {
	pod, err := p.running(ctx, p.name)
	if err != nil {
		return "", untouchedError{err}
	}
	var hopeless error
	err = until(ctx, func() error {
		var listing strings.Builder
		if hopeless = p.client.Stream(ctx, pod, nil, &listing, "sh", "-c", "kill -"+signal+" -1 2>/dev/null; "+listProcesses); hopeless != nil {
			return nil //nolint:nilerr // it is returned below
		}
		var stopped, running int
		stopped, running, hopeless = countStopped(listing.String(), pod.Spec.ShareProcessNamespace != nil && *pod.Spec.ShareProcessNamespace)
		proof = fmt.Sprintf("of the processes in pod %s, %d are in state T and %d are not", p.name, stopped, running)
		if signal == "CONT" {
			hopeless = nil
		}
		if hopeless == nil && (signal == "STOP" && (running > 0 || stopped == 0) || signal == "CONT" && stopped > 0) {
			return errors.New(proof)
		}
		return nil
	})
	return proof, errors.Join(err, hopeless)
}

// countStopped reads what listProcesses printed. It fails if the first process may be the server.
func countStopped(listing string, firstIsSandbox bool) (stopped, running int, err error) {
	for line := range strings.Lines(listing) {
		id, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch state, name, _ := strings.Cut(rest, " "); {
		case id == "1" && !firstIsSandbox && !slices.Contains(inits, name):
			err = fmt.Errorf("%s is the container's first process, which ignores SIGSTOP from inside; give the pod shareProcessNamespace: true", name)
		case id == "1", state == "Z":
		case state == "T":
			stopped++
		default:
			running++
		}
	}
	return stopped, running, err
}
