// Package kube is the few calls of Kubernetes' API that stalemate makes, in one namespace.
//
// It uses client-go's REST client. The typed clients would register every API group as the
// program starts, and so slow down each run that has nothing to do with Kubernetes.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has this provider of credentials
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
)

const callTimeout = 15 * time.Second

// conflictBackoff gives up after about 15 seconds.
var conflictBackoff = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Jitter: 1, Steps: 12}

// Resource is a kind of object: its API group's path, and its name there.
type Resource struct{ group, Name string }

// The resources in use.
var (
	Pods            = Resource{"/api/v1", "pods"}
	ServiceAccounts = Resource{"/api/v1", "serviceaccounts"}
	Jobs            = Resource{"/apis/batch/v1", "jobs"}
	NetworkPolicies = Resource{"/apis/networking.k8s.io/v1", "networkpolicies"}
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
	return create[T](ctx, func() *rest.Request { return withBody(c.at(c.rest.Post(), r), object) })
}

// TryCreate fails as Create would, and makes nothing.
func TryCreate[T any](ctx context.Context, c *Client, r Resource, object T) error {
	_, err := create[T](ctx, func() *rest.Request {
		return withBody(c.at(c.rest.Post(), r).Param("dryRun", metav1.DryRunAll), object)
	})
	return err
}

// create tries again after a conflict. That is how a resource quota answers when two creates race to update it.
func create[T any](ctx context.Context, request func() *rest.Request) (made T, err error) {
	err = retry.RetryOnConflict(conflictBackoff, func() (err error) {
		made, err = call[T](ctx, request())
		return err
	})
	return made, err
}

// Get returns an object.
func Get[T any](ctx context.Context, c *Client, r Resource, name string) (T, error) {
	return call[T](ctx, c.at(c.rest.Get(), r).Name(name))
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
	if err := c.DeleteWith(ctx, r, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// DeleteWith is Delete with preconditions or as a dry run. It fails if the object has gone.
func (c *Client) DeleteWith(ctx context.Context, r Resource, name string, options metav1.DeleteOptions) error {
	_, err := call[struct{}](ctx, withBody(c.at(c.rest.Delete(), r).Name(name), atOnce(options)))
	return err
}

// Evict is DeleteWith for a pod, but fails with "too many requests" if that would break a disruption budget.
func (c *Client) Evict(ctx context.Context, pod string, options metav1.DeleteOptions) error {
	eviction := map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metav1.ObjectMeta{Name: pod}, "deleteOptions": atOnce(options)}
	request := c.at(c.rest.Post(), Pods).Name(pod).SubResource("eviction").MaxRetries(0)
	for _, stage := range options.DryRun {
		request.Param("dryRun", stage)
	}
	_, err := call[struct{}](ctx, withBody(request, eviction))
	return err
}

func atOnce(options metav1.DeleteOptions) metav1.DeleteOptions {
	options.PropagationPolicy, options.GracePeriodSeconds = new(metav1.DeletePropagationBackground), new(int64(1))
	return options
}
