apiVersion: apps/v1
kind: Deployment
metadata:
  name: wirecoder
spec:
  replicas: 2
  # A new pod reads the whole training store and fits it before it is ready.
  progressDeadlineSeconds: 1800
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: wirecoder
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8480"
    spec:
      automountServiceAccountToken: false
      # The links would be variables named WIRECODER_*, like the options.
      enableServiceLinks: false
      # The batch in hand has 25 s to finish.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: wirecoder
      containers:
        - name: wirecoder
          image: wirecoder
          args: [serve]
          envFrom:
            - configMapRef: {name: wirecoder}
            - secretRef: {name: wirecoder}
          ports:
            - {name: http, containerPort: 8480}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # /healthz also fails while Kafka is down, which no restart mends, so this waits five minutes more.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          # Memory grows with the archive, and a refit runs beside the service.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      # On Kafka, the data folder holds only a cache.
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
