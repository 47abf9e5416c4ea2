# Set the image and Kafka's address here or in an overlay, and make the secret first. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml

labels:
  - pairs:
      app.kubernetes.io/name: wirecoder
    includeSelectors: true

images:
  - name: wirecoder
    newName: registry.example.com/wirecoder
    newTag: 0.1.0

# Any option of `wirecoder serve`. A change rolls the pods.
configMapGenerator:
  - name: wirecoder
    literals:
      - WIRECODER_KAFKA=kafka:9092
      - WIRECODER_LOG_FORMAT=json
