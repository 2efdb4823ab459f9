apiVersion: apps/v1
kind: Deployment
metadata:
  name: ghosty
spec:
  replicas: 2
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: ghosty}
  template:
    metadata:
      # The apps' network policy admits pods with this label.
      labels: {app.kubernetes.io/name: ghosty}
    spec:
      serviceAccountName: ghosty
      # A Service named ghosty would otherwise set GHOSTY_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
        sysctls:
          - {name: net.ipv4.ip_unprivileged_port_start, value: "0"}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ghosty}
      containers:
        - name: server
          image: ghosty
          command: [/.ghosty/bin/ghosty, server]
          env:
            - {name: GHOSTY_RUNNER, value: kubernetes}
            - {name: GHOSTY_DATA, value: /var/lib/ghosty/data}
            - {name: GHOSTY_LISTEN, value: ":443"}
            - {name: GHOSTY_HEALTH_LISTEN, value: ":8081"}
            - {name: HOME, value: /tmp}
          envFrom:
            - secretRef: {name: ghosty-settings}
          # A server that has lost PostgreSQL hears of no revocation, so after 30 seconds it gets no more visitors.
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 15
          lifecycle:
            # A cloud's load balancer needs this long to stop sending connections here.
            preStop:
              sleep: {seconds: 30}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/ghosty}
            - {name: temporary, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: ghosty-data}
        - name: temporary
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: ghosty
spec:
  type: LoadBalancer
  # Rate limits and the audit trail need the visitor's own address.
  externalTrafficPolicy: Local
  selector: {app.kubernetes.io/name: ghosty}
  ports:
    - {name: https, port: 443}
    - {name: http, port: 80}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ghosty
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ghosty}
