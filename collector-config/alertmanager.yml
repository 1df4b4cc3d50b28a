route:
  receiver: webhook
  group_by: [alertname, team, environment]
  group_wait: 5s
  group_interval: 5m
  repeat_interval: 4h

receivers:
  # Put your own address here, or a slack_configs, email_configs or other receiver in its place.
  - name: webhook
    webhook_configs:
      - url: http://host.docker.internal:9095/alerts

inhibit_rules:
  # The early warning says nothing new once turns fail.
  - source_matchers: ['alertname="ClaudeCodeRateLimited"']
    target_matchers: ['alertname="ClaudeCodeRateLimitRetries"']
    equal: [team, environment]
