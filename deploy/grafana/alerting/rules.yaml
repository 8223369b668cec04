# The rules are written once, in prometheus/alerts.yml. This one hands each that fires to Grafana's contact points.
apiVersion: 1
groups:
  - name: gazetteer
    folder: Gazetteer
    interval: 1m
    rules:
      - uid: gazetteer-alerts
        title: A Gazetteer alert fires
        condition: firing
        for: 0s
        noDataState: OK
        execErrState: Error
        data:
          - refId: firing
            datasourceUid: prometheus
            relativeTimeRange: {from: 300, to: 0}
            model:
              refId: firing
              instant: true
              expr: count by (rule, step, index) (label_join(ALERTS{alertstate="firing"}, "rule", "", "alertname"))
