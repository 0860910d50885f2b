package kubernetes

import (
	"context"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
)

// isolate lets only the run's own pods connect to the run's pods, whose ports have no authentication.
func (l *liveJob) isolate(ctx context.Context) error {
	own := metav1.LabelSelector{MatchLabels: map[string]string{runLabel: l.job.Labels[runLabel]}}
	_, err := kube.Create(ctx, l.client, kube.NetworkPolicies, networkingv1.NetworkPolicy{
		ObjectMeta: l.owned(),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: own, PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{PodSelector: &own}}}},
		},
	})
	if err != nil {
		return fmt.Errorf("without a NetworkPolicy any pod of the cluster could reach the nodes; role.yaml in docs/kubernetes.md has the right to make one: %w", err)
	}
	return nil
}
