global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: weanstream-worker
    dns_sd_configs:
      # One address for each container of the service, however far it is scaled.
      - {names: [worker], type: A, port: 9108, refresh_interval: 15s}

  - job_name: weanstream-serve
    authorization:
      credentials_file: /run/weanstream-token
    static_configs:
      - targets: ["serve:8000"]
