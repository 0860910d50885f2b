// Package kube is the few calls of Kubernetes' API that stalemate makes, in one namespace.
//
// It uses client-go's REST client. The typed clients would register every API group as the
// program starts, and so slow down each run that has nothing to do with Kubernetes.
package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/klog/v2"
)

const callTimeout = 15 * time.Second

// Resource is a kind of object: its API group's path, and its name there.
type Resource struct{ group, Name string }

// The resources in use.
var (
	Pods            = Resource{"/api/v1", "pods"}
	ServiceAccounts = Resource{"/api/v1", "serviceaccounts"}
	Jobs            = Resource{"/apis/batch/v1", "jobs"}
	Roles           = Resource{"/apis/rbac.authorization.k8s.io/v1", "roles"}
	RoleBindings    = Resource{"/apis/rbac.authorization.k8s.io/v1", "rolebindings"}
)

// Client is safe for concurrent use.
type Client struct {
	Namespace string
	Config    *rest.Config
	rest      *rest.RESTClient
}

// Load reads its arguments as kubectl does. Any may be empty.
func Load(kubeconfig, contextName, namespace string) (*Client, error) {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{CurrentContext: contextName}
	rules.ExplicitPath, overrides.Context.Namespace = kubeconfig, namespace
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; pass --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, err
	}
	if namespace, _, err = loaded.Namespace(); err != nil {
		return nil, err
	}
	return New(config, namespace)
}

// New takes the config over.
func New(config *rest.Config, namespace string) (*Client, error) {
	// client-go logs each broken stream, which its caller is told of too.
	klog.SetLogger(klog.Logger{})
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	config.GroupVersion, config.NegotiatedSerializer = &corev1.SchemeGroupVersion, serializer.NewCodecFactory(scheme).WithoutConversion()
	config.QPS, config.Burst, config.WarningHandler = 100, 200, rest.NoWarnings{}
	client, err := rest.RESTClientFor(config)
	return &Client{namespace, config, client}, err
}

func (c *Client) at(request *rest.Request, r Resource) *rest.Request {
	return request.AbsPath(r.group).Namespace(c.Namespace).Resource(r.Name)
}

func call[T any](ctx context.Context, request *rest.Request) (reply T, err error) {
	result := request.Timeout(callTimeout).Do(ctx)
	if err := result.Error(); err != nil {
		return reply, err
	}
	text, _ := result.Raw()
	return reply, json.Unmarshal(text, &reply)
}

func withBody[T any](request *rest.Request, object T) *rest.Request {
	text, _ := json.Marshal(object) // the API's types always encode
	return request.Body(text)
}

// Create returns the object as it was stored.
func Create[T any](ctx context.Context, c *Client, r Resource, object T) (T, error) {
	return call[T](ctx, withBody(c.at(c.rest.Post(), r), object))
}

// TryCreate fails as Create would, and makes nothing.
func TryCreate[T any](ctx context.Context, c *Client, r Resource, object T) error {
	_, err := call[T](ctx, withBody(c.at(c.rest.Post(), r).Param("dryRun", metav1.DryRunAll), object))
	return err
}

// List returns the objects whose labels match a selector.
func List[T any](ctx context.Context, c *Client, r Resource, selector string) ([]T, error) {
	list, err := call[struct{ Items []T }](ctx, c.at(c.rest.Get(), r).Param("labelSelector", selector))
	return list.Items, err
}

// Patch merges some JSON into an object.
func (c *Client) Patch(ctx context.Context, r Resource, name, patch string) error {
	_, err := call[struct{}](ctx, c.at(c.rest.Patch(types.MergePatchType), r).Name(name).Body([]byte(patch)))
	return err
}

// Delete removes an object and all that it owns, with no time to shut down. One that has gone is no error.
func (c *Client) Delete(ctx context.Context, r Resource, name string) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), GracePeriodSeconds: new(int64(1))}
	_, err := call[struct{}](ctx, withBody(c.at(c.rest.Delete(), r).Name(name), options))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Stream runs a command in a pod's first container, until it ends. stdin may be nil. An error
// has the end of the command's standard error.
func (c *Client) Stream(ctx context.Context, pod *corev1.Pod, stdin io.Reader, stdout io.Writer, command ...string) error {
	request := c.at(c.rest.Post(), Pods).Name(pod.Name).SubResource("exec").Param("container", pod.Spec.Containers[0].Name).
		Param("stdin", strconv.FormatBool(stdin != nil)).Param("stdout", "true").Param("stderr", "true")
	for _, word := range command {
		request.Param("command", word)
	}
	executor, err := remotecommand.NewSPDYExecutor(c.Config, http.MethodPost, request.URL())
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	if err != nil && ctx.Err() == nil && stderr.Len() > 0 {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(stderr.Bytes()[max(0, stderr.Len()-500):])))
	}
	return err
}
