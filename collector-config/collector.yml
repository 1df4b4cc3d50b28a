# Takes OTLP from hooktrace. Spans go to Jaeger and metrics to Prometheus, each through a queue on disk.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
      http:
        endpoint: 0.0.0.0:4318

# No batch processor: it would acknowledge data that is not on disk yet, and hooktrace batches already.
processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 512

exporters:
  otlp_http/jaeger:
    endpoint: http://jaeger:4318
    sending_queue:
      storage: file_storage
    retry_on_failure:
      max_interval: 10s
      max_elapsed_time: 0s
  prometheus_remote_write:
    http:
      endpoint: http://prometheus:9090/api/v1/write
    # hooktrace's names are Prometheus names already.
    translation_strategy: UnderscoreEscapingWithoutSuffixes
    # The scope's version would begin new series at every upgrade.
    disable_scope_info: true
    # This queue is in memory and stands in front of the log on disk.
    remote_write_queue:
      enabled: false
    wal:
      directory: /var/lib/otelcol/metrics
      # By default entries wait up to a minute for company, and every alert with them.
      buffer_size: 1
    retry_on_failure:
      max_interval: 10s
      max_elapsed_time: 0s

extensions:
  file_storage:
    directory: /var/lib/otelcol/queue
    create_directory: true
  health_check:
    endpoint: 127.0.0.1:13133

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [otlp_http/jaeger]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [prometheus_remote_write]
  telemetry:
    metrics:
      level: none
