# Two members of one consumer group. Set the image and KAFKA_BROKERS, then:
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: nekton-orders
data:
  pipeline.yaml: |
    input:
      kafka:
        seed_brokers: ["${KAFKA_BROKERS}"]
        topics: [orders.changes]
        consumer_group: nekton-orders
        on_error: dead_letter
        dead_letter_topic: orders.dead
    pipeline:
      processors:
        - qlik_extract_new_record_state: {}
    output:
      kafka:
        seed_brokers: ["${KAFKA_BROKERS}"]
        topic: orders
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nekton-orders
spec:
  replicas: 2 # any beyond the number of partitions are idle
  selector:
    matchLabels:
      app.kubernetes.io/name: nekton
      app.kubernetes.io/instance: orders
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nekton
        app.kubernetes.io/instance: orders
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "4195"
        prometheus.io/path: /metrics
    spec:
      terminationGracePeriodSeconds: 30 # more than shutdown_timeout
      automountServiceAccountToken: false
      enableServiceLinks: false # a service named kafka would set KAFKA_ variables
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nekton
          image: nekton:dev
          # Unlike streams, run has no API that starts pipelines, so its port can be open.
          args: [run, --secrets-dir, /run/secrets/nekton, --set, "http.address=0.0.0.0:4195", /etc/nekton/pipeline.yaml]
          env:
            - {name: KAFKA_BROKERS, value: "kafka:9092"}
          ports:
            - {name: http, containerPort: 4195}
          # A restart does not end an outage, so only readiness uses /ready.
          startupProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /ping, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: pipeline, mountPath: /etc/nekton, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/nekton, readOnly: true}
            - {name: tmp, mountPath: /tmp} # where the ems output builds its files
      volumes:
        - name: pipeline
          configMap: {name: nekton-orders}
        - name: secrets # passwords and keys, for the pipeline's ${NAME}s
          secret: {secretName: nekton-orders, optional: true}
        - name: tmp
          emptyDir: {}
