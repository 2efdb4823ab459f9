# In place of the servers, one idle pod with their settings, in which to run `ghosty server restore`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: ghosty}
    patch: |-
      - {op: replace, path: /spec/replicas, value: 1}
      - {op: replace, path: /spec/template/spec/terminationGracePeriodSeconds, value: 5}
      - {op: replace, path: /spec/template/spec/containers/0/command, value: [sleep, "86400"]}
      - {op: remove, path: /spec/template/spec/containers/0/readinessProbe}
      - {op: remove, path: /spec/template/spec/containers/0/lifecycle}
