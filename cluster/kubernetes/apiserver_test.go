package kubernetes_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/httpstream/wsstream"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// apiServer plays the clusters that the tests' real one is not. Left alone, it takes every
// request, and gives a job a pod that runs. Its commands end at once, and print nothing.
type apiServer struct {
	// These may be set before connect.
	version      string
	clockAhead   time.Duration
	user         string
	conflicts    int
	pullFailures []string
	proxyFirst   bool
	// forbidden is a resource that the user may not make.
	forbidden string
	// execBy lists the methods that its gateway passes for a command: GET is WebSocket, and POST is SPDY.
	execBy []string
	jobs   []batchv1.Job

	mu sync.Mutex
	// made is the job that was made, until it is deleted. podSpec outlasts it.
	made                       *batchv1.Job
	podSpec                    corev1.PodSpec
	deleted, containers, token []string
}

func (s *apiServer) connect(t *testing.T) cluster.Remote {
	server := httptest.NewTLSServer(s)
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	config := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u, namespace: test}}],
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: u, user: {%s}}]}`, server.URL, cmp.Or(s.user, "token: t"))
	if err := os.WriteFile("kubeconfig", []byte("# YAML\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	return kubernetes.New("").At(cluster.Location{Kubeconfig: "kubeconfig"})
}

func refuse(w http.ResponseWriter, code int32, reason metav1.StatusReason) {
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: code, Reason: reason, Message: string(reason),
	})
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Date", time.Now().Add(s.clockAhead).UTC().Format(http.TimeFormat))
	last := filepath.Base(r.URL.Path)
	if last == "exec" {
		s.exec(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = append(s.token, r.Header.Get("Authorization"))
	var reply any = struct{}{}
	switch request := r.Method + " " + last; {
	case r.Method == http.MethodPost && s.conflicts > 0:
		s.conflicts--
		refuse(w, http.StatusConflict, metav1.StatusReasonConflict)
		return
	case request == "POST "+s.forbidden:
		refuse(w, http.StatusForbidden, metav1.StatusReasonForbidden)
		return
	case request == "GET version":
		reply = map[string]string{"gitVersion": cmp.Or(s.version, "v1.29.0-eks-1234")}
	case request == "POST jobs" && !r.URL.Query().Has("dryRun"):
		_ = json.NewDecoder(r.Body).Decode(&s.made)
		reply, s.podSpec = s.made, s.made.Spec.Template.Spec
	case request == "GET jobs":
		reply = batchv1.JobList{Items: s.jobs}
	case request == "GET pods" && s.made != nil:
		reply = corev1.PodList{Items: []corev1.Pod{s.pod()}}
	case request == "GET default":
		reply = corev1.ServiceAccount{ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}}}
	case r.Method == http.MethodDelete:
		s.made, s.deleted = nil, append(s.deleted, last)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *apiServer) pod() corev1.Pod {
	pod := corev1.Pod{ObjectMeta: s.made.Spec.Template.ObjectMeta, Spec: s.podSpec, Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "127.0.0.1"}}
	pod.Name = "worker"
	if s.proxyFirst {
		pod.Spec.Containers = append([]corev1.Container{{Name: "proxy"}}, pod.Spec.Containers...)
	}
	if len(s.pullFailures) > 0 {
		waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: s.pullFailures[0]}}
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{Name: "stalemate", State: waiting}}}
		s.pullFailures = s.pullFailures[1:]
	}
	return pod
}

func (s *apiServer) exec(w http.ResponseWriter, r *http.Request) {
	if !slices.Contains(s.execBy, r.Method) {
		refuse(w, http.StatusBadRequest, "Upgrade request required")
		return
	} else if !strings.Contains(r.URL.Path, "/worker/") {
		refuse(w, http.StatusNotFound, metav1.StatusReasonNotFound)
		return
	}
	s.mu.Lock()
	s.containers = append(s.containers, r.URL.Query().Get("container"))
	s.mu.Unlock()
	channels := []wsstream.ChannelType{wsstream.ReadChannel, wsstream.WriteChannel, wsstream.WriteChannel, wsstream.WriteChannel}
	conn := wsstream.NewConn(map[string]wsstream.ChannelProtocolConfig{"v5.channel.k8s.io": {Binary: true, Channels: channels}})
	defer conn.Close()
	_, streams, err := conn.Open(w, r)
	if err != nil {
		return
	}
	if strings.Contains(r.URL.RawQuery, "tar+") {
		_, _ = io.Copy(io.Discard, streams[0])
	}
	fmt.Fprint(streams[3], `{"status": "Success"}`)
}

// dispatch returns why the worker was lost, as it always is, since no command really runs.
func dispatch(t *testing.T, r cluster.Remote) string {
	ends, err := r.Dispatch(t.Context(), cluster.RequiredFiles{}, []cluster.Worker{{Out: "out"}}, testenv.Quiet{})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(ends[0].Lost)
}

func TestAWorkerStartsInADemandingCluster(t *testing.T) {
	s := &apiServer{conflicts: 3, pullFailures: []string{"pull QPS exceeded", "pull QPS exceeded"}, proxyFirst: true, execBy: []string{http.MethodGet}}
	if lost := dispatch(t, s.connect(t)); !strings.Contains(lost, "the connection ended") {
		t.Errorf("the command did not run to its end: %s", lost)
	}
	if got := slices.Compact(s.containers); !slices.Equal(got, []string{"stalemate"}) {
		t.Errorf("commands went to the containers %q", got)
	}
	if got := s.podSpec.ImagePullSecrets; len(got) != 1 || got[0].Name != "registry" {
		t.Errorf("the pod's pull secrets are %v", got)
	}
}

func TestAnImageThatDoesNotExistEndsTheRunAtOnce(t *testing.T) {
	s := &apiServer{pullFailures: []string{`failed to resolve reference "registry.test/a:1": registry.test/a:1: not found`}}
	if lost := dispatch(t, s.connect(t)); !strings.Contains(lost, "ErrImagePull") {
		t.Error(lost)
	}
}

func TestARunThatCannotBeIsolatedIsRefused(t *testing.T) {
	s := &apiServer{forbidden: "networkpolicies", execBy: []string{http.MethodGet}}
	_, err := s.connect(t).Dispatch(t.Context(), cluster.RequiredFiles{}, []cluster.Worker{{Out: "out"}}, testenv.Quiet{})
	if err == nil || !strings.Contains(err.Error(), "NetworkPolicy") || s.containers != nil || s.made != nil {
		t.Errorf("got %v, after commands in %q; the job is left: %v", err, s.containers, s.made != nil)
	}
}

func TestAnOldClusterIsRefused(t *testing.T) {
	if err := (&apiServer{version: "v1.28.9+k3s1"}).connect(t).Available(t.Context()); err == nil || !strings.Contains(err.Error(), "1.29 or later") {
		t.Errorf("got %v", err)
	}
}

func TestTheOIDCProviderSignsIn(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(time.Hour).Unix())) + ".e30"
	s := &apiServer{user: fmt.Sprintf(`auth-provider: {name: oidc, config: {idp-issuer-url: "https://127.0.0.1:1", client-id: c, id-token: %s}}`, token)}
	if err := s.connect(t).Available(t.Context()); err != nil || !slices.Equal(slices.Compact(s.token), []string{"Bearer " + token}) {
		t.Errorf("got %v, with %q", err, s.token)
	}
}

func TestTheProbeFindsAGatewayThatPassesNoCommand(t *testing.T) {
	for _, methods := range [][]string{{http.MethodGet}, {http.MethodPost}, nil} {
		prober, ok := (&apiServer{execBy: methods}).connect(t).(interface{ ProbeCommands(context.Context) error })
		if !ok {
			t.Fatal("the runtime has no such probe")
		}
		if err := prober.ProbeCommands(t.Context()); (err == nil) != (methods != nil) {
			t.Errorf("with %v: got %v", methods, err)
		}
	}
}

func TestCleanGoesByTheServersClock(t *testing.T) {
	for _, ahead := range []time.Duration{-time.Hour, 0, time.Hour} {
		s := &apiServer{clockAhead: ahead}
		for name, silent := range map[string]time.Duration{"live": 10 * time.Second, "dead": 40 * time.Second} {
			made := metav1.NewTime(time.Now().Add(ahead - silent))
			s.jobs = append(s.jobs, batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: made}, Spec: batchv1.JobSpec{ActiveDeadlineSeconds: new(int64(60))}})
		}
		if _, err := s.connect(t).Clean(t.Context()); err != nil || !slices.Equal(s.deleted, []string{"dead"}) {
			t.Errorf("with the server's clock %v ahead, it removed %q: %v", ahead, s.deleted, err)
		}
	}
}
