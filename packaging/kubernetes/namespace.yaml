apiVersion: v1
kind: Namespace
metadata:
  name: ghosty
  labels:
    # The servers may make pods here, and the cluster refuses any that asks for a privilege.
    pod-security.kubernetes.io/enforce: restricted
