# Policies add up, so this undoes the runner's for one owner's pods, as a network plugin that ignores policies would.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: left-open}
spec:
  podSelector:
    matchLabels: {ghosty/owner: left-open}
  ingress: [{}]
