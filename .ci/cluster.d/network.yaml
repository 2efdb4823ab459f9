# Most tests run their servers beside the control plane. This lets those in as the runner's own policy does servers in pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: servers-outside, namespace: ghosty}
spec:
  podSelector:
    matchExpressions: [{key: ghosty/platform, operator: Exists}]
  ingress:
    - from: [{ipBlock: {cidr: 10.200.0.1/32}}]
      ports: [{port: 61000}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dns, namespace: kube-system}
data:
  Corefile: |
    . {
      hosts {
        10.200.0.1 cluster.test
        203.0.113.1 outside.test
      }
    }
---
apiVersion: v1
kind: Pod
metadata: {name: dns, namespace: kube-system, labels: {name: dns}}
spec:
  automountServiceAccountToken: false
  containers:
    - name: dns
      image: 10.200.0.1:5000/dns:latest
      volumeMounts: [{name: config, mountPath: /config}]
  volumes: [{name: config, configMap: {name: dns}}]
---
apiVersion: v1
kind: Service
metadata: {name: dns, namespace: kube-system}
spec:
  clusterIP: 10.96.0.10
  selector: {name: dns}
  ports: [{port: 53, protocol: UDP}]
