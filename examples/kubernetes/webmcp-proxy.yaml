# Point each site's Ingress at the Service `webmcp-proxy` in place of its own, here `www` and
# `shop`. The proxy believes the ingress controller, so have that remove a visitor's Forwarded
# and X-Forwarded-* headers. To add a site, add a file to the ConfigMap.

apiVersion: v1
kind: ConfigMap
metadata:
  name: webmcp-proxy
data:
  _server.toml: |
    [server]
    trusted_proxies = ["10.244.0.0/16"]  # Where the ingress controller's pods are.
    drain_delay = 10                     # Time for it to stop sending to a pod that is leaving.
  _search.toml: |
    [[forms]]
    name = "search"
    description = "Search the site."
    selector = "form[role=search]"
    autosubmit = true
  www.toml: |
    hosts = ["www.example.com"]
    include = ["_search.toml"]

    [origin]
    base_url = "http://www"
  shop.toml: |
    hosts = ["shop.example.com"]
    include = ["_search.toml"]

    [origin]
    base_url = "http://shop"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: webmcp-proxy
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: webmcp-proxy}
  template:
    metadata:
      labels: {app: webmcp-proxy}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      terminationGracePeriodSeconds: 35  # Above drain_delay plus drain_timeout.
      automountServiceAccountToken: false
      enableServiceLinks: false          # A Service named `webmcp` would set WEBMCP_PORT.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: proxy
          image: registry.example.com/webmcp-proxy:1  # Built from ../docker/Dockerfile.
          args: [serve, -c, /etc/webmcp, --metrics-port, "9464"]
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /_webmcp/ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /_webmcp/ready, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # Not with subPath, which never sees a change to the ConfigMap.
            - {name: config, mountPath: /etc/webmcp, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: webmcp-proxy}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: webmcp-proxy
spec:
  selector: {app: webmcp-proxy}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: webmcp-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: webmcp-proxy}
