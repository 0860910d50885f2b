package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	pollInterval = 200 * time.Millisecond
	// scheduleTimeout leaves an autoscaler time to add a machine, and startTimeout a machine time to pull an image.
	scheduleTimeout = 2 * time.Minute
	startTimeout    = 10 * time.Minute
)

// hopeless are the reasons for which a waiting container will not start by itself.
var hopeless = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError"}

// Trouble says why a pod has ended or cannot start, or is nil.
func Trouble(pod *corev1.Pod) error {
	fail := func(reason, message string) error { return fmt.Errorf("pod %s: %s %s", pod.Name, reason, message) }
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue:
			return fail(c.Reason+":", c.Message)
		case c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && time.Since(c.LastTransitionTime.Time) > scheduleTimeout:
			return fail("cannot be scheduled:", c.Message)
		}
	}
	if pod.DeletionTimestamp != nil {
		return fmt.Errorf("pod %s was deleted", pod.Name)
	} else if pod.Status.Reason != "" {
		return fail(pod.Status.Reason+":", pod.Status.Message)
	}
	for _, c := range pod.Status.ContainerStatuses {
		if ended := c.State.Terminated; ended != nil {
			return fail(fmt.Sprintf("%s, with exit status %d", ended.Reason, ended.ExitCode), ended.Message)
		} else if waiting := c.State.Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
			return fail(waiting.Reason+":", waiting.Message)
		}
	}
	return nil
}

// AwaitPod waits until the pod that a selector matches runs. It tells waiting of anything that holds it up.
func (c *Client) AwaitPod(ctx context.Context, selector string, waiting func(string)) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("no pod ran after "+startTimeout.String()))
	defer cancel()
	for seen := ""; ; {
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
			if err := Trouble(pod); err != nil || pod.Status.Phase == corev1.PodRunning && pod.Status.PodIP != "" {
				return pod, err
			}
			if seen = pod.Name; len(pod.Status.Conditions) == 1 && pod.Status.Conditions[0].Message != "" {
				waiting("pod " + pod.Name + ": " + pod.Status.Conditions[0].Message)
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
	return Trouble(now[i])
}
