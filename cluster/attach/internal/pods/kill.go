package pods

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// The names by which a file allows what a kill would otherwise refuse to do. A volume's name follows volumeLoss.
const (
	nameLoss   = "new-name"
	filesLoss  = "container-files"
	hookLoss   = "pre-stop"
	budgetLoss = "disruption-budget"
	volumeLoss = "volume/"
)

// budgetPatience is how long a kill waits for a disruption budget to recover from an earlier one.
const budgetPatience = time.Minute

// kill removes a pod, which its controller then makes again.
type kill struct {
	*Pods
	name string
}

// loss is something that goes with a pod. name is what allows it, and effect says what happens.
type loss struct{ name, effect string }

// losses lists what the removal of a pod that has a controller would cost, beyond its processes.
func losses(pod *corev1.Pod, server *corev1.Container) (all []loss) {
	if owner := metav1.GetControllerOf(pod); owner.Kind != "StatefulSet" {
		all = append(all, loss{nameLoss, fmt.Sprintf("its %s may bring it back under another name", owner.Kind)})
	}
	hasDataVolume := false
	for _, v := range pod.Spec.Volumes {
		erased := v.EmptyDir != nil || v.Ephemeral != nil || v.CSI != nil && (v.CSI.ReadOnly == nil || !*v.CSI.ReadOnly)
		if erased {
			all = append(all, loss{volumeLoss + v.Name, "its volume " + v.Name + " is erased"})
		}
		holdsSettings := v.ConfigMap != nil || v.Secret != nil || v.Projected != nil || v.DownwardAPI != nil
		written := slices.ContainsFunc(server.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name && !m.ReadOnly }) ||
			slices.ContainsFunc(server.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == v.Name })
		hasDataVolume = hasDataVolume || written && !holdsSettings && !erased
	}
	if s := server.SecurityContext; !hasDataVolume && (s == nil || s.ReadOnlyRootFilesystem == nil || !*s.ReadOnlyRootFilesystem) {
		all = append(all, loss{filesLoss, "the files that container " + server.Name + " wrote are erased, since it has no lasting volume"})
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		// A hook may take the node out of its cluster for good.
		if c.Lifecycle != nil && c.Lifecycle.PreStop != nil && c.Lifecycle.PreStop.Sleep == nil {
			return append(all, loss{hookLoss, "the preStop hook of container " + c.Name + " runs"})
		}
	}
	return all
}

// admit returns the pod and what its removal would cost. It fails unless the file allows all of that.
func (k kill) admit(ctx context.Context) (pod *corev1.Pod, effects []string, err error) {
	if pod, err = k.Running(ctx, k.name); err != nil {
		return nil, nil, err
	}
	server, err := k.server(pod)
	if err != nil {
		return nil, nil, err
	} else if metav1.GetControllerOf(pod) == nil {
		return nil, nil, fmt.Errorf("pod %s has no controller, so nothing would bring it back", pod.Name)
	}
	var refused, names []string
	for _, l := range losses(pod, server) {
		effects = append(effects, l.effect)
		if !slices.Contains(k.Allow, l.name) {
			refused, names = append(refused, l.effect), append(names, l.name)
		}
	}
	if refused != nil {
		return nil, nil, fmt.Errorf(`if pod %s is deleted, %s; to accept that, write "allow: [%s]" under "pods:"`,
			pod.Name, strings.Join(refused, ", and "), strings.Join(slices.Concat(k.Allow, names), ", "))
	}
	return pod, effects, nil
}

// remove evicts the pod, so that its disruption budgets hold, unless the file allows more.
func (k kill) remove(ctx context.Context, pod *corev1.Pod, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	if slices.Contains(k.Allow, budgetLoss) {
		return k.client.DeleteWith(ctx, kube.Pods, pod.Name, options)
	}
	// A budget counts a pod that has come back only once it is ready, which may be after it serves.
	k.mu.Lock()
	killedBefore := len(k.renamed) > 0
	k.mu.Unlock()
	err := k.client.Evict(ctx, pod.Name, options)
	for began := time.Now(); apierrors.IsTooManyRequests(err) && killedBefore && time.Since(began) < budgetPatience && pace.Sleep(ctx, time.Second) == nil; {
		err = k.client.Evict(ctx, pod.Name, options)
	}
	if apierrors.IsTooManyRequests(err) {
		return fmt.Errorf(`a disruption budget protects pod %s (%w); to override it, add %s to "allow:" under "pods:"`, pod.Name, err, budgetLoss)
	}
	return err
}

func (k kill) Describe(ctx context.Context) (string, error) {
	pod, effects, err := k.admit(ctx)
	if err != nil {
		return "", err
	}
	how := "evicts pod %s/%s, if its disruption budgets allow that,"
	if slices.Contains(k.Allow, budgetLoss) {
		how = "deletes pod %s/%s, whatever its disruption budgets say,"
	}
	owner := metav1.GetControllerOf(pod)
	how = fmt.Sprintf(how+" with SIGTERM up to 2 s before SIGKILL, so that it may shut down cleanly, and waits for %s %s to make it again", k.client.Namespace, pod.Name, owner.Kind, owner.Name)
	return strings.Join(append([]string{how}, effects...), "; "), k.remove(ctx, pod, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
}

// replacement tells the pod that takes the place of one that was killed from the others.
type replacement struct {
	name       string
	controller metav1.OwnerReference
	// earlier are the pods that were there before the kill.
	earlier []types.UID
}

func (k kill) Inject(ctx context.Context) (proof string, err error) {
	pod, _, err := k.admit(ctx)
	if err != nil {
		return "", fault.Untouched(err)
	}
	earlier, err := k.all(ctx)
	if err != nil {
		return "", fault.Untouched(err)
	}
	awaited := replacement{name: pod.Name, controller: *metav1.GetControllerOf(pod)}
	for _, other := range earlier {
		awaited.earlier = append(awaited.earlier, other.UID)
	}
	err = k.remove(ctx, pod, metav1.DeleteOptions{})
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return "", fault.Untouched(err)
	} else if err != nil {
		return "", err
	}
	k.mu.Lock()
	k.replacements[k.name] = awaited
	k.mu.Unlock()
	return fmt.Sprintf("pod %s, %s, is gone; it got SIGTERM first, so it may not have crashed", pod.Name, pod.UID), fault.Until(ctx, func() error {
		all, err := k.all(ctx)
		if slices.ContainsFunc(all, func(now *corev1.Pod) bool { return now.UID == pod.UID }) {
			return errors.New("the pod is still there")
		}
		return err
	})
}

// Undo only waits. So it has nothing to do after a kill that another process made.
func (k kill) Undo(ctx context.Context) (proof string, err error) {
	err = fault.Until(ctx, func() error {
		all, err := k.all(ctx)
		if err == nil {
			proof, err = k.findReplacement(all)
		}
		return err
	})
	return proof, err
}

// findReplacement gives the node its new pod, once that runs.
func (k kill) findReplacement(all []*corev1.Pod) (proof string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	awaited, killed := k.replacements[k.name]
	if !killed {
		return "", nil
	}
	// A pod that has kept its name is waited for, though another of its controller's may run sooner.
	keepsName := awaited.controller.Kind == "StatefulSet" || slices.ContainsFunc(all, func(pod *corev1.Pod) bool { return pod.Name == awaited.name })
	taken := slices.Collect(maps.Values(k.renamed))
	for _, pod := range all {
		owner := metav1.GetControllerOf(pod)
		fits := pod.Name == awaited.name || !keepsName && owner != nil && owner.UID == awaited.controller.UID && !slices.Contains(taken, pod.Name)
		if fits && runs(pod) && !slices.Contains(awaited.earlier, pod.UID) {
			k.renamed[k.name] = pod.Name
			delete(k.replacements, k.name)
			return fmt.Sprintf("pod %s, %s, runs", pod.Name, pod.UID), nil
		}
	}
	return "", fmt.Errorf("no pod runs in place of %s", awaited.name)
}
