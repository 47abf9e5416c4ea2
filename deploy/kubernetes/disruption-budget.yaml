apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wirecoder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: wirecoder
