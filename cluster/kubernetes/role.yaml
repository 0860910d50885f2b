# The least that runs stalemate in a namespace, for users who may not make accounts and roles.
# An administrator applies this there, and adds each such user to the binding's subjects.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stalemate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stalemate
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, list, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [default, stalemate], verbs: [get]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stalemate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stalemate}
subjects:
  - {kind: ServiceAccount, name: stalemate}
