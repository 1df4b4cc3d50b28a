# Also sends spans to Tempo. Load it after collector.yml, with TEMPO_ENDPOINT set: see docs/stack.md.
exporters:
  otlp_http/tempo:
    endpoint: ${env:TEMPO_ENDPOINT}
    sending_queue:
      storage: file_storage
    retry_on_failure:
      max_elapsed_time: 0s

service:
  pipelines:
    traces:
      # A list replaces the one in collector.yml.
      exporters: [otlp_http/jaeger, otlp_http/tempo]
