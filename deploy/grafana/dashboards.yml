apiVersion: 1
providers:
  - name: wirecoder
    type: file
    options:
      path: /etc/dashboards
