# Nothing is scraped: the Collector writes what hooktrace pushes.
global:
  evaluation_interval: 5s

rule_files:
  - /etc/hooktrace/alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

storage:
  tsdb:
    # Takes what the Collector held through an outage, and a push that is repeated.
    out_of_order_time_window: 24h
