# Needs two secrets: ray-auth (auth_token) and gistner (tls.crt, tls.key, tokens).
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: gistner
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions:
    env: &auth
      - { name: RAY_AUTH_MODE, value: token }
      - name: RAY_AUTH_TOKEN
        valueFrom: { secretKeyRef: { name: ray-auth, key: auth_token } }
  headGroupSpec:
    rayStartParams: { num-cpus: "0" }
    template:
      spec:
        containers:
          - name: ray
            image: gistner
            env: *auth
            resources: { limits: { cpu: 1, memory: 4Gi } }
  workerGroupSpecs:
    - groupName: workers
      minReplicas: 1
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray
              image: gistner
              env: *auth
              resources: { limits: { cpu: 4, memory: 4Gi } }
    - groupName: fronts
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: { num-cpus: "0" }
      template:
        metadata:
          labels: { app: gistner-front }
        spec:
          # A front reaches its pod's Ray node through that node's sockets and shared memory.
          shareProcessNamespace: true
          containers:
            - name: ray
              image: gistner
              env: *auth
              resources: { limits: { cpu: 1, memory: 2Gi } }
              volumeMounts: [{ name: ray, mountPath: /tmp/ray }]
              lifecycle: { preStop: { sleep: { seconds: 27 } } } # the node outlives the front's draining
            - name: front
              image: gistner
              env: *auth
              command:
                - gistner
                - serve
                - --ray-address=gistner-head-svc:6379
                - --workers=2
                - --max-workers=16
                - --host=0.0.0.0
                - --tls-cert=/secrets/tls.crt
                - --tls-key=/secrets/tls.key
                - --token-file=/secrets/tokens
                - --metrics-host=0.0.0.0
                - --metrics-port=9090
              resources: { limits: { cpu: 1, memory: 1Gi } }
              volumeMounts:
                - { name: ray, mountPath: /tmp/ray }
                - { name: secrets, mountPath: /secrets, readOnly: true }
              # Kubernetes' own gRPC probe has no TLS.
              readinessProbe:
                timeoutSeconds: 3
                exec:
                  command:
                    - python
                    - -c
                    - >-
                      import sys, urllib.request;
                      page = urllib.request.urlopen("http://127.0.0.1:9090").read();
                      sys.exit(b"\ngistner_workers 0.0" in page)
          volumes:
            - { name: ray, emptyDir: {} }
            - { name: secrets, secret: { secretName: gistner } }
---
apiVersion: v1
kind: Service
metadata:
  name: gistner
spec:
  clusterIP: None # the name resolves to every front, and clients share their calls among them
  selector: { app: gistner-front }
  ports: [{ name: grpc, port: 50051 }]
