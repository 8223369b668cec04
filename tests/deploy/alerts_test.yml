rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy server raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="gazetteer"}', values: 1x200}
      - {series: gazetteer_work_timestamp_seconds, values: 0+60x200}
      - {series: 'gazetteer_http_requests_total{status="200"}', values: 0+1000x200}
      - {series: 'gazetteer_http_requests_total{status="503"}', values: 0+1x200}
      - {series: 'gazetteer_requests_total{outcome="ok"}', values: 0+9x200}
      - {series: 'gazetteer_requests_total{outcome="timeout"}', values: 0+1x200}
      - {series: 'gazetteer_index_lag_seconds{index="articles"}', values: 2x200}
      - {series: 'gazetteer_step_backlog{step="read"}', values: 9000-10x200}
      - {series: 'gazetteer_step_backlog{step="idle"}', values: 0x200}
      - {series: 'gazetteer_step_failed{step="read"}', values: 5000x200}
      - {series: gazetteer_disk_free_bytes, values: 50000000000-1000x200}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 3h, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="gazetteer"}', values: 0x200}
      - {series: gazetteer_work_timestamp_seconds, values: 0x200}
      - {series: 'gazetteer_http_requests_total{status="200"}', values: 0+10x200}
      - {series: 'gazetteer_http_requests_total{status="503"}', values: 0+1x200}
      - {series: 'gazetteer_http_request_duration_seconds_bucket{route="/",le="2.5"}', values: 0+1x200}
      - {series: 'gazetteer_http_request_duration_seconds_bucket{route="/",le="+Inf"}', values: 0+9x200}
      - {series: 'gazetteer_requests_total{outcome="ok"}', values: 0+1x200}
      - {series: 'gazetteer_requests_total{outcome="timeout"}', values: 0+9x200}
      - {series: 'gazetteer_index_lag_seconds{index="articles"}', values: 0+60x200}
      - {series: 'gazetteer_step_backlog{step="read"}', values: 40x200}
      - {series: 'gazetteer_step_failed{step="read"}', values: 0+5x200}
      - {series: gazetteer_snapshot_timestamp_seconds, values: -200000x200}
      - {series: gazetteer_articles, values: 1x200}
      - {series: gazetteer_datasets, values: 0x200}
      - {series: gazetteer_disk_free_bytes, values: 50000000000-100000000x200}
    promql_expr_test:
      - {expr: 'count(count by (alertname) (ALERTS{alertstate="firing"}))', eval_time: 3h, exp_samples: [{value: 10}]}
