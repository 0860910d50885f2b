// Package kubernetes runs nodes as pods.
//
// It has two halves. On the user's machine, Dispatch makes a Job with a pod for each worker,
// sends this binary and the files that it needs there, and runs the command in it. In that pod the runtime
// is an ordinary one: each node is a pod with an agent, which the worker's pod owns.
//
// Everything is owned by the Job, whose deadline the client keeps moving. So Kubernetes itself
// removes a run whose client has gone, at whatever moment it went.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
)

const (
	defaultImage  = "debian:stable-slim"
	defaultMemory = "4Gi"
	dialTimeout   = 10 * time.Second
)

// leastVersion is the first release whose Jobs label each pod with its index, and can lose one pod without the rest.
var leastVersion = version.MajorMinor(1, 29)

// The variables that tell a worker where it is.
const (
	podVariable         = "STALEMATE_POD"
	podIDVariable       = "STALEMATE_POD_UID"
	podIPVariable       = "STALEMATE_POD_IP"
	namespaceVariable   = "STALEMATE_NAMESPACE"
	runVariable         = "STALEMATE_RUN"
	serverVariable      = "STALEMATE_API_SERVER"
	pullSecretsVariable = "STALEMATE_PULL_SECRETS"
)

// New returns the runtime, at the location that kubectl would use. The image needs only sh,
// tar, cat, mkdir, chmod, sleep and the C++ runtime.
func New(image string) cluster.Remote {
	return newRuntime(cmp.Or(image, defaultImage), cluster.Location{})
}

type runtime struct {
	image    string
	location cluster.Location
	memory   resource.Quantity
	connect  func() (*kube.Client, error)
	// mayPartition returns why no pod may have a partition's capabilities, if so.
	mayPartition func() error
}

var (
	_ cluster.Remote          = (*runtime)(nil)
	_ cluster.AbilityDeclarer = (*runtime)(nil)
	_ cluster.CallProber      = (*runtime)(nil)
)

func (r *runtime) At(location cluster.Location) cluster.Remote { return newRuntime(r.image, location) }

func newRuntime(image string, location cluster.Location) *runtime {
	r := &runtime{image: image, location: location}
	r.connect = sync.OnceValues(r.newClient)
	r.mayPartition = sync.OnceValue(func() error {
		c, err := r.connect()
		if err != nil {
			return err
		}
		return kube.TryCreate(context.Background(), c, kube.Pods, r.trialPod(true))
	})
	return r
}

func (*runtime) Name() string { return "kubernetes" }

func (*runtime) Away() bool { return os.Getenv(podVariable) == "" }

func (r *runtime) newClient() (_ *kube.Client, err error) {
	if r.memory, err = resource.ParseQuantity(cmp.Or(r.location.PodMemory, defaultMemory)); err != nil || r.memory.Value() < 64<<20 {
		return nil, fmt.Errorf("--pod-memory is %.40q; write a size from 64Mi up, such as %s", r.location.PodMemory, defaultMemory)
	}
	if r.Away() {
		return kube.Load(r.location.Kubeconfig, r.location.Context, r.location.Namespace)
	}
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, err
	}
	config.Host = firstToAnswer(config.Host, os.Getenv(serverVariable))
	return kube.New(config, os.Getenv(namespaceVariable))
}

// firstToAnswer chooses between the API's Service, which a cluster with no kube-proxy lacks, and
// the address that the user's machine has for it. If that is on loopback, it means nothing here.
func firstToAnswer(service, users string) string {
	answered := make(chan string, 2)
	for _, server := range []string{service, users} {
		go func() {
			address, err := url.Parse(server)
			if err != nil || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
				return
			}
			if server == users { // the Service is the usual way, so it starts ahead
				time.Sleep(200 * time.Millisecond)
			}
			if conn, err := net.DialTimeout("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")), dialTimeout); err == nil {
				conn.Close()
				answered <- server
			}
		}()
	}
	select {
	case server := <-answered:
		return server
	case <-time.After(dialTimeout):
		return service
	}
}

func (r *runtime) Abilities() cluster.Abilities {
	a := cluster.Abilities{Partitions: true, Images: true, CopiesFiles: true}
	if err := r.mayPartition(); err != nil {
		a.Partitions, a.NoPartitions = false, "its pods need NET_ADMIN, and "+err.Error()
	}
	return a
}

// ProbeCalls leaves the verdict to the worker, whose kernel is the one that counts.
func (r *runtime) ProbeCalls(context.Context) error {
	if r.Away() {
		return nil
	}
	return intercept.Probe()
}

// Available tries, without making anything, what a run would make.
func (r *runtime) Available(ctx context.Context) error {
	c, err := r.connect()
	if err == nil && r.Away() {
		err = checkVersion(ctx, c)
	}
	if err == nil && r.Away() {
		job := r.newJob("trial", 1, r.podSpec(nil, false))
		err = cmp.Or(kube.TryCreate(ctx, c, kube.Pods, r.trialPod(false)), kube.TryCreate(ctx, c, kube.Jobs, job))
	}
	if err != nil {
		return fmt.Errorf("cannot run on Kubernetes: %w", err)
	}
	return nil
}

func checkVersion(ctx context.Context, c *kube.Client) error {
	found, err := c.Version(ctx)
	if err == nil && found.LessThan(leastVersion) {
		return fmt.Errorf("the cluster is of release %s, and a run needs %s or later", found, leastVersion)
	}
	return err
}

// ProbeCommands implements cluster.Remote.
func (r *runtime) ProbeCommands(ctx context.Context) error {
	c, err := r.connect()
	if err != nil {
		return err
	}
	return c.TryExec(ctx, "stalemate-trial-"+newRunID())
}

// Clean removes the runs whose client has missed several heartbeats, a little before Kubernetes would.
func (r *runtime) Clean(ctx context.Context) (removed []string, err error) {
	c, err := r.connect()
	if err != nil || !r.Away() {
		return nil, err
	}
	// The time is read first, so that a slow list cannot make a job look older than it is.
	now, err := c.Now(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := kube.List[batchv1.Job](ctx, c, kube.Jobs, managedLabel+"=stalemate")
	for _, job := range jobs {
		if !abandoned(&job, now) {
			continue
		}
		// A heartbeat that comes meanwhile changes the job's version, and so saves it.
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &job.ResourceVersion}}
		if failed := c.DeleteWith(ctx, kube.Jobs, job.Name, unchanged); failed == nil {
			removed = append(removed, "job "+job.Name+", with its pods")
		} else if !apierrors.IsConflict(failed) && !apierrors.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	return removed, err
}
