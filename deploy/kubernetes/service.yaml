apiVersion: v1
kind: Service
metadata:
  name: wirecoder
spec:
  ports:
    - {name: http, port: 8480, targetPort: http}
