apiVersion: 1
providers:
  - name: Gazetteer
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
