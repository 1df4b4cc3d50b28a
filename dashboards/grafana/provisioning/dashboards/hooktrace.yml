apiVersion: 1

providers:
  - name: hooktrace
    type: file
    folder: Claude Code
    options:
      path: /etc/hooktrace/dashboards
