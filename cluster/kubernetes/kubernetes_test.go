package kubernetes_test

import (
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// Only the pods of the partition ask for more than the restricted standard allows.
func TestConformance(t *testing.T) {
	kubeconfig, image := testenv.Kubernetes(t)
	testenv.Heavy(t)
	r := kubernetes.New(image).At(cluster.Location{Kubeconfig: kubeconfig, Namespace: testenv.Namespace(t, "privileged")})
	if can := (cluster.Want{}).On(r).Abilities(); !can.Partitions {
		t.Fatal(can.NoPartitions)
	}
	clustertest.TestRuntime(t, r)
}
