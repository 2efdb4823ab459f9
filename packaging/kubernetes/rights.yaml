apiVersion: v1
kind: ServiceAccount
metadata:
  name: ghosty
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ghosty
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, create, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [ghosty-apps]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ghosty
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ghosty}
subjects:
  - {kind: ServiceAccount, name: ghosty, namespace: ghosty}
