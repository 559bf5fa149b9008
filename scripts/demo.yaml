apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hello
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Mi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
spec:
  selector:
    matchLabels:
      app: hello
  template:
    metadata:
      labels:
        app: hello
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: docker.io/library/busybox:latest
          command:
            - sh
            - -c
            - echo "Hello from a volume, by the pod $(hostname)" >>/www/index.html && exec httpd -f -p 8080 -h /www
          volumeMounts:
            - name: pages
              mountPath: /www
      volumes:
        - name: pages
          persistentVolumeClaim:
            claimName: hello
---
apiVersion: v1
kind: Service
metadata:
  name: hello
spec:
  selector:
    app: hello
  ports:
    - port: 8080
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hello
spec:
  defaultBackend:
    service:
      name: hello
      port:
        number: 8080
