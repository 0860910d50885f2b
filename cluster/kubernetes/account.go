package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
)

// sharedAccount is the ServiceAccount of role.yaml, for a user who may not make one.
const sharedAccount = "stalemate"

// workerRules are all that a worker does: it makes its nodes' pods, and runs their agents.
var workerRules = []rbacv1.PolicyRule{
	{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"create", "list", "delete"}},
	{APIGroups: []string{""}, Resources: []string{"pods/exec"}, Verbs: []string{"create", "get"}},
}

// chooseAccount returns the name of the account that the run is to make, or else sharedAccount.
func (r *runtime) chooseAccount(ctx context.Context, c *kube.Client, own string) (string, error) {
	meta := metav1.ObjectMeta{Name: own}
	binding := bindingOf(meta)
	refusal := cmp.Or(
		kube.TryCreate(ctx, c, kube.ServiceAccounts, corev1.ServiceAccount{ObjectMeta: meta}),
		kube.TryCreate(ctx, c, kube.Roles, rbacv1.Role{ObjectMeta: meta, Rules: workerRules}))
	// The role is not there yet, so for most users a binding that is allowed is "not found".
	if err := kube.TryCreate(ctx, c, kube.RoleBindings, binding); !apierrors.IsNotFound(err) {
		refusal = cmp.Or(refusal, err)
	}
	if !apierrors.IsForbidden(refusal) {
		return own, refusal
	}
	pod := r.trialPod(false)
	pod.Spec.ServiceAccountName = sharedAccount
	if err := kube.TryCreate(ctx, c, kube.Pods, pod); err != nil {
		return "", fmt.Errorf("the run may not make an account (%w), nor use the one of role.yaml in docs/kubernetes.md (%w)", refusal, err)
	}
	return sharedAccount, nil
}

func bindingOf(meta metav1.ObjectMeta) rbacv1.RoleBinding {
	return rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: meta.Name}},
	}
}

// makeAccount makes the job's account. It comes last, since the job's pods start once it is there.
func (l *liveJob) makeAccount(ctx context.Context) error {
	meta := l.owned()
	_, err := kube.Create(ctx, l.client, kube.Roles, rbacv1.Role{ObjectMeta: meta, Rules: workerRules})
	if err == nil {
		_, err = kube.Create(ctx, l.client, kube.RoleBindings, bindingOf(meta))
	}
	if err == nil {
		_, err = kube.Create(ctx, l.client, kube.ServiceAccounts, corev1.ServiceAccount{ObjectMeta: meta})
	}
	return err
}

// givePullSecrets lets a worker's pod, and the pods that it makes, pull what the namespace's
// other pods can. A pod gets only the secrets of its own account, and the run's account is new.
func givePullSecrets(ctx context.Context, c *kube.Client, pod *corev1.PodSpec) error {
	var names []string
	for _, name := range []string{"default", sharedAccount} {
		account, err := kube.Get[corev1.ServiceAccount](ctx, c, kube.ServiceAccounts, name)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) { // a public image needs none
			return err
		}
		for _, secret := range account.ImagePullSecrets {
			if !slices.Contains(names, secret.Name) {
				names, pod.ImagePullSecrets = append(names, secret.Name), append(pod.ImagePullSecrets, secret)
			}
		}
	}
	pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: pullSecretsVariable, Value: strings.Join(names, " ")})
	return nil
}

// inheritedPullSecrets returns those that this worker's pod was given.
func inheritedPullSecrets() (secrets []corev1.LocalObjectReference) {
	for name := range strings.FieldsSeq(os.Getenv(pullSecretsVariable)) {
		secrets = append(secrets, corev1.LocalObjectReference{Name: name})
	}
	return secrets
}
