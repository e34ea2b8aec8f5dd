apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: serving
description: Pods that answer customers.
value: 10000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: batch
description: Pods that can wait.
value: -10
preemptionPolicy: Never
