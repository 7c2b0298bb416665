apiVersion: apps/v1
kind: Deployment
metadata:
  name: weanstream-serve
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: weanstream
      app.kubernetes.io/component: serve
  template:
    metadata:
      labels: *labels
    spec:
      # A Service's variables, such as WEANSTREAM_PORT, would be read as settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: config
          configMap: {name: weanstream-config}
      containers:
        - name: serve
          image: weanstream
          args: [serve, --host, 0.0.0.0]
          envFrom:
            - configMapRef: {name: weanstream}
            - secretRef: {name: weanstream}
          volumeMounts:
            - {name: config, mountPath: /etc/weanstream, readOnly: true}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          # It stays alive through an outage, which a restart would not cure.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: weanstream
spec:
  selector:
    app.kubernetes.io/name: weanstream
    app.kubernetes.io/component: serve
  ports:
    - {name: http, port: 80, targetPort: http}
