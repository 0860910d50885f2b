package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/tools/remotecommand"
)

// DefaultContainerAnnotation names the container that matters in a pod, where a service mesh may have put its proxy first.
const DefaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// maxStderr is how much of the end of a command's standard error an error has.
const maxStderr = 500

// DefaultContainer returns the name of the container that kubectl would use.
func DefaultContainer(pod *corev1.Pod) string {
	name := pod.Annotations[DefaultContainerAnnotation]
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }) || len(pod.Spec.Containers) == 0 {
		return name
	}
	return pod.Spec.Containers[0].Name
}

// Exec is a command for a container.
type Exec struct {
	Pod, Container string
	Command        []string
	// Stdin may be nil.
	Stdin  io.Reader
	Stdout io.Writer
}

// executors returns the two protocols that can carry a command. Some gateways pass only WebSocket,
// while older clusters, and roles that lack "get" on pods/exec, allow only SPDY.
func (c *Client) executors(e Exec) (webSocket, spdy remotecommand.Executor, err error) {
	request := c.at(c.rest.Post(), Pods).Name(e.Pod).SubResource("exec").Param("container", e.Container).
		Param("stdin", strconv.FormatBool(e.Stdin != nil)).Param("stdout", "true").Param("stderr", "true")
	for _, word := range e.Command {
		request.Param("command", word)
	}
	if webSocket, err = remotecommand.NewWebSocketExecutor(c.Config, http.MethodGet, request.URL().String()); err == nil {
		spdy, err = remotecommand.NewSPDYExecutor(c.Config, http.MethodPost, request.URL())
	}
	return webSocket, spdy, err
}

// Stream runs a command until it ends. Like kubectl, it tries WebSocket first.
func (c *Client) Stream(ctx context.Context, e Exec) error {
	webSocket, spdy, err := c.executors(e)
	if err != nil {
		return err
	}
	executor, err := remotecommand.NewFallbackExecutor(webSocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: e.Stdin, Stdout: e.Stdout, Stderr: &stderr})
	if err != nil && ctx.Err() == nil && stderr.Len() > 0 {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(stderr.Bytes()[max(0, stderr.Len()-maxStderr):])))
	}
	return err
}

// Shell runs a script with a container's sh, and returns what it printed, even if it failed.
func (c *Client) Shell(ctx context.Context, pod, container, script string, args ...string) (string, error) {
	var output strings.Builder
	err := c.Stream(ctx, Exec{Pod: pod, Container: container, Command: append([]string{"sh", "-c", script, "sh"}, args...), Stdout: &output})
	if ctx.Err() != nil { // the stream may still be writing
		return "", context.Cause(ctx)
	}
	return output.String(), err
}

// TryExec fails if neither protocol gets a command past the gateways and the user's rights. It asks
// for a pod that is not there, so a request that gets through is answered with "not found".
func (c *Client) TryExec(ctx context.Context, absentPod string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	webSocket, spdy, err := c.executors(Exec{Pod: absentPod, Command: []string{"sh"}})
	if err != nil {
		return err
	}
	var refusals []any
	for _, executor := range []remotecommand.Executor{webSocket, spdy} {
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: io.Discard, Stderr: io.Discard})
		if failed, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
			err = failed.Cause
		}
		if err == nil || apierrors.IsNotFound(err) {
			return nil
		}
		refusals = append(refusals, err)
	}
	return fmt.Errorf("no command can be run in a pod, by WebSocket (%v) or by SPDY (%v)", refusals...)
}
