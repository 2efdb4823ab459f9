# The servers' data folder. A pod of an app mounts only the folders in it that are that app's.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ghosty-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
