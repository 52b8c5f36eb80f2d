# Merges the shards into /results/report. This Job fails if a shard is missing or a scenario did not end as expected.
apiVersion: batch/v1
kind: Job
metadata:
  name: ackproof-report
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: ackproof
          image: ackproof
          imagePullPolicy: IfNotPresent
          # The shards are removed, so that none can stand in for a missing one tomorrow.
          args:
            - sh
            - -c
            - |
              trap 'rm -rf /results/shards' EXIT
              if [ -f /results/report/result.json ]; then set -- --baseline /results/report; fi
              ackproof report /results/shards/* --out /results/report "$@"
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: ackproof-results }
