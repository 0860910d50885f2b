package pods

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
)

// These scripts use no program but the shell, since an image may have no other.
const (
	// inspect is a function that sets id, state, name and start for the process of a folder in /proc.
	// It sets ours to 1 if the process is in this shell's control group, which is the container's.
	inspect = `groups_of() { groups=; while read -r line; do groups="$groups $line"; done <"$1/cgroup"; }
groups_of /proc/self; own=$groups
inspect() {
  id=${1#/proc/} ours=0
  read -r stat <"$1/stat" && groups_of "$1" || return
  name=${stat#*(}; name=${name%)*}
  set -- ${stat##*) }; state=$1 start=${20}
  [ -z "$own" ] || [ "$groups" != "$own" ] || ours=1
}
`
	// listProcesses prints a line for every process but its own shell, and then endOfList.
	listProcesses = inspect + `for p in /proc/[0-9]*; do
  [ $p != /proc/$$ ] && inspect $p && echo "$id $start $ours $state $name"
done 2>/dev/null; echo ` + endOfList
	endOfList = "end"
	// signalProcesses takes a signal, and ID:START for each process. The start time tells a process from a later one with its id.
	signalProcesses = inspect + `signal=$1; shift
for p; do
  if inspect "/proc/${p%:*}" 2>/dev/null && [ "$id:$start:$ours" = "$p:1" ]; then kill "-$signal" "$id" || [ ! -e "/proc/$id" ] || exit; fi
done`
)

// inits are the programs that, as a container's first process, only wait for the server.
var inits = []string{"tini", "dumb-init", "docker-init", "catatonit", "sh", "bash", "dash"}

// process is a line of listProcesses.
type process struct {
	id, start, state, name string
	ours                   bool
}

// pause stops the processes of a pod's server, from a shell in its container.
type pause struct {
	*Pods
	name string
}

// admit refuses a pod in which a signal could reach the machine's own processes.
func (p pause) admit(ctx context.Context) (*corev1.Pod, *corev1.Container, error) {
	pod, err := p.Running(ctx, p.name)
	if err != nil {
		return nil, nil, err
	} else if pod.Spec.HostPID {
		return nil, nil, fmt.Errorf("pod %s has hostPID, so it sees its machine's processes, the kubelet among them", pod.Name)
	}
	server, err := p.server(pod)
	return pod, server, err
}

func (p pause) Describe(ctx context.Context) (string, error) {
	pod, server, err := p.admit(ctx)
	if err != nil {
		return "", err
	}
	effect := fmt.Sprintf("sends SIGSTOP, and later SIGCONT, to each process of container %s in pod %s/%s", server.Name, p.client.Namespace, pod.Name)
	if server.LivenessProbe != nil {
		effect += "; if its liveness probe fails meanwhile, Kubernetes restarts the container"
	}
	return effect, nil
}

func (p pause) Inject(ctx context.Context) (proof string, err error) {
	pod, server, err := p.admit(ctx)
	if err != nil {
		return "", fault.Untouched(err)
	}
	all, err := p.list(ctx, pod, server)
	if err == nil {
		err = checkPausable(all, pod.Spec.ShareProcessNamespace != nil && *pod.Spec.ShareProcessNamespace)
	}
	if err != nil {
		return "", fault.Untouched(err)
	}
	return p.signalUntilObeyed(ctx, pod, server, true)
}

func (p pause) Undo(ctx context.Context) (proof string, err error) {
	pod, server, err := p.admit(ctx)
	if errors.Is(err, errNoPod) {
		return "the pod has gone, and its processes with it", nil
	} else if err != nil {
		return "", err
	}
	return p.signalUntilObeyed(ctx, pod, server, false)
}

// checkPausable fails unless the container's processes can be told from others, and all can be stopped.
func checkPausable(all []process, sharedWithPod bool) error {
	first := slices.IndexFunc(all, func(p process) bool { return p.id == "1" })
	switch {
	// The first process is the container's own, unless the pod's containers share their processes.
	case first < 0 || all[first].ours == sharedWithPod:
		return errors.New("the container's processes cannot be told from others by their control group")
	case all[first].ours && !slices.Contains(inits, all[first].name):
		return fmt.Errorf("%s is the container's first process, which ignores SIGSTOP from inside; give the pod shareProcessNamespace: true", all[first].name)
	case len(signalled(all)) == 0:
		return errors.New("the container has no process to stop")
	}
	return nil
}

// signalled keeps the processes that a pause is meant for.
func signalled(all []process) []process {
	return slices.DeleteFunc(slices.Clone(all), func(p process) bool { return !p.ours || p.id == "1" || p.state == "Z" })
}

// signalUntilObeyed returns once a new list shows that every process is stopped, or that none is.
func (p pause) signalUntilObeyed(ctx context.Context, pod *corev1.Pod, server *corev1.Container, stop bool) (proof string, err error) {
	signal := map[bool]string{true: "STOP", false: "CONT"}[stop]
	err = fault.Until(ctx, func() error {
		all, err := p.list(ctx, pod, server)
		if err != nil {
			return err
		}
		var pending []string
		meant := signalled(all)
		for _, each := range meant {
			if (each.state == "T") != stop {
				pending = append(pending, each.id+":"+each.start)
			}
		}
		if pending == nil && (len(meant) > 0 || !stop) {
			proof = fmt.Sprintf("each process of container %s in pod %s, %d in all, has obeyed SIG%s", server.Name, pod.Name, len(meant), signal)
			return nil
		}
		_, err = p.client.Shell(ctx, pod.Name, server.Name, signalProcesses, append([]string{signal}, pending...)...)
		return errors.Join(fmt.Errorf("%d of the %d processes of container %s have not obeyed SIG%s", len(pending), len(meant), server.Name, signal), err)
	})
	return proof, err
}

func (p pause) list(ctx context.Context, pod *corev1.Pod, server *corev1.Container) (all []process, err error) {
	listing, err := p.client.Shell(ctx, pod.Name, server.Name, listProcesses)
	if err != nil {
		return nil, err
	}
	listing, whole := strings.CutSuffix(listing, endOfList+"\n")
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 5)
		if whole = whole && len(fields) == 5; whole {
			all = append(all, process{id: fields[0], start: fields[1], ours: fields[2] == "1", state: fields[3], name: fields[4]})
		}
	}
	if !whole {
		return nil, errors.New("the list of the container's processes is not whole")
	}
	return all, nil
}
