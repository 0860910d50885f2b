package kube

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	pollInterval = 200 * time.Millisecond
	// holdUpTimeout leaves an autoscaler time to add a machine, and a kubelet time to try a pull again.
	holdUpTimeout = 2 * time.Minute
	// startTimeout leaves a machine time to pull an image.
	startTimeout = 10 * time.Minute
)

var (
	// hopeless are the reasons for which a waiting container will never start.
	hopeless = []string{"InvalidImageName", "ErrImageNeverPull"}
	// retried are the failures after which the kubelet tries again.
	retried = []string{"ErrImagePull", "ImagePullBackOff", "CreateContainerConfigError", "CreateContainerError"}
	// noSuchImage matches a registry's answers that a second try would not change.
	noSuchImage = regexp.MustCompile(`: not found|manifest unknown|pull access denied`)
)

// trouble says why a pod has ended or can never start, or is nil.
func trouble(pod *corev1.Pod) error {
	fail := func(reason, message string) error { return fmt.Errorf("pod %s: %s %s", pod.Name, reason, message) }
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			return fail(c.Reason+":", c.Message)
		}
	}
	if pod.DeletionTimestamp != nil {
		return fmt.Errorf("pod %s was deleted", pod.Name)
	} else if pod.Status.Reason != "" {
		return fail(pod.Status.Reason+":", pod.Status.Message)
	}
	for _, c := range pod.Status.ContainerStatuses {
		if ended := c.State.Terminated; ended != nil && c.Name == DefaultContainer(pod) {
			return fail(fmt.Sprintf("%s, with exit status %d", ended.Reason, ended.ExitCode), ended.Message)
		}
		waiting := c.State.Waiting
		if waiting != nil && (slices.Contains(hopeless, waiting.Reason) || strings.Contains(waiting.Reason, "ImagePull") && noSuchImage.MatchString(waiting.Message)) {
			return fail(waiting.Reason+":", waiting.Message)
		}
	}
	return nil
}

// holdUp says what keeps a pod from starting but may pass, or is empty.
func holdUp(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return fmt.Sprintf("pod %s: cannot be scheduled: %s", pod.Name, c.Message)
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && slices.Contains(retried, waiting.Reason) {
			return fmt.Sprintf("pod %s: %s: %s", pod.Name, waiting.Reason, waiting.Message)
		}
	}
	return ""
}

// takesCommands reports whether a pod's default container runs. The pod counts as running once any container does.
func takesCommands(pod *corev1.Pod) bool {
	waits := func(c corev1.ContainerStatus) bool { return c.Name == DefaultContainer(pod) && c.State.Waiting != nil }
	return pod.Status.Phase == corev1.PodRunning && pod.Status.PodIP != "" && !slices.ContainsFunc(pod.Status.ContainerStatuses, waits)
}

// AwaitPod waits until the pod that a selector matches runs. It tells waiting of anything that holds it up.
func (c *Client) AwaitPod(ctx context.Context, selector string, waiting func(string)) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("no pod ran after "+startTimeout.String()))
	defer cancel()
	// The times in the pod are by other clocks, so a hold-up is timed here.
	for seen, lastFree := "", time.Now(); ; {
		pods, err := List[*corev1.Pod](ctx, c, Pods, selector)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, err
		case len(pods) == 0 && seen != "":
			return nil, fmt.Errorf("pod %s was deleted", seen)
		case len(pods) > 0:
			pod := pods[0]
			if err := trouble(pod); err != nil || takesCommands(pod) {
				return pod, err
			}
			seen = pod.Name
			if why := holdUp(pod); why == "" {
				lastFree = time.Now()
			} else if time.Since(lastFree) > holdUpTimeout {
				return nil, errors.New(why)
			} else {
				waiting(why)
			}
		}
		_ = pace.Sleep(ctx, pollInterval)
	}
}

// Loss says what has become of a pod that once ran, or is nil if it still does.
func Loss(pod *corev1.Pod, now []*corev1.Pod) error {
	i := slices.IndexFunc(now, func(p *corev1.Pod) bool { return p.UID == pod.UID })
	if i < 0 {
		return fmt.Errorf("pod %s was deleted", pod.Name)
	}
	return trouble(now[i])
}
