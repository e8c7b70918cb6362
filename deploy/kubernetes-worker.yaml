# Three workers in place of a Connect cluster. Set the image and bootstrap.servers, then:
#   kubectl create secret generic nekton-worker --from-literal=users='admin: CHANGE-THIS'
#   kubectl apply -f deploy/kubernetes-worker.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: nekton-worker
data:
  connect-distributed.properties: |
    bootstrap.servers=kafka:9092
    group.id=nekton
    listeners=http://0.0.0.0:8083
    config.providers=directory
    config.providers.directory.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
    config.providers.directory.param.allowed.paths=/run/secrets/nekton
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nekton-worker
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: nekton, app.kubernetes.io/instance: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nekton, app.kubernetes.io/instance: worker}
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nekton
          image: nekton:dev
          args:
            - worker
            - /etc/nekton/worker/connect-distributed.properties
            - /etc/nekton/pipelines
            - --secrets-dir=/run/secrets/nekton
            - --basic-auth-file=/run/secrets/api/users
            - --allowed-host=nekton # the Service; add its longer names if clients use them
          ports:
            - {name: http, containerPort: 8083}
          # /ready is the worker's own, so one pipeline's trouble takes no pod out of the Service.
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
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: # with no subPath, under which Kubernetes would not update the files
            - {name: worker, mountPath: /etc/nekton/worker, readOnly: true}
            - {name: pipelines, mountPath: /etc/nekton/pipelines, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/nekton, readOnly: true}
            - {name: api, mountPath: /run/secrets/api, readOnly: true}
            - {name: tmp, mountPath: /tmp} # where the ems output builds its files
      volumes:
        - name: worker
          configMap: {name: nekton-worker}
        - name: pipelines # one key for each pipeline in YAML
          configMap: {name: nekton-pipelines, optional: true}
        - name: secrets # for ${NAME} and ${directory:/run/secrets/nekton:NAME}
          secret: {secretName: nekton-secrets, optional: true}
        - name: api # apart from those, so that no connector can refer to it
          secret: {secretName: nekton-worker}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: nekton
spec:
  selector: {app.kubernetes.io/name: nekton, app.kubernetes.io/instance: worker}
  ports:
    - {name: http, port: 8083, targetPort: http}
