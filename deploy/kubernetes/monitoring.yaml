# Add the labels that your Prometheus selects monitors by, such as `release`.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weanstream-worker
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: weanstream
      app.kubernetes.io/component: worker
  podMetricsEndpoints:
    - port: metrics
---
# The events' shares and alerts come from the page, which shows them only with its token.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weanstream-serve
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: weanstream
      app.kubernetes.io/component: serve
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials: {name: weanstream, key: WEANSTREAM_TOKEN}
