# The catalogue in four shards, each in a pod of its own. report.yaml merges them. See docs/nightly.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ackproof-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: ackproof-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 1
  activeDeadlineSeconds: 5400
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: ackproof
          image: ackproof
          imagePullPolicy: IfNotPresent
          env:
            - { name: SHARDS, value: '4' } # The same as `completions`.
          # A shard that wrote its result has done its job, whatever the verdict: a violation must not be retried away.
          args:
            - sh
            - -c
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              out=/results/shards/$shard
              rm -rf "$out"
              ackproof run scenarios --runtime native --shard "$shard/$SHARDS" --jobs 2 --skip-tag power-loss --out "$out" ||
                test -f "$out/result.json"
          resources:
            requests: { cpu: '2', memory: 4Gi }
            limits: { memory: 6Gi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: ackproof-results }
