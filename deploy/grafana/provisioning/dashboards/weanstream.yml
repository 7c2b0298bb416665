apiVersion: 1
providers:
  - name: weanstream
    type: file
    options:
      path: /etc/grafana/dashboards
