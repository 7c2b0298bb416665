apiVersion: apps/v1
kind: Deployment
metadata:
  name: weanstream-worker
spec:
  # No replica count: scaling.yaml sets it.
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: weanstream
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9108"
    spec:
      # A Service's variables, such as WEANSTREAM_PORT, would be read as settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: config
          configMap: {name: weanstream-config}
      containers:
        - name: worker
          image: weanstream
          args: [consume, --metrics-host, 0.0.0.0]
          envFrom:
            - configMapRef: {name: weanstream}
            - secretRef: {name: weanstream}
          volumeMounts:
            - {name: config, mountPath: /etc/weanstream, readOnly: true}
          ports:
            - {name: metrics, containerPort: 9108}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          # It stays alive through an outage, which a restart would not cure.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
