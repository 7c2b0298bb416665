apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - settings.yaml
  - worker.yaml
  - serve.yaml
  - scaling.yaml # needs KEDA
  - monitoring.yaml # needs the Prometheus Operator
# The generated name changes with the file, so applying an edit restarts the pods.
configMapGenerator:
  - name: weanstream-config
    files: [weanstream.toml]
images:
  # Build deploy/Dockerfile, push it to your registry, and name it here.
  - name: weanstream
    newName: registry.example.com/weanstream
    newTag: 0.1.0
