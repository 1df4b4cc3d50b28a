"""What the daemon serves on its port: /metrics and the web view."""
