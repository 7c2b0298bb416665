# KEDA reads the offsets that workers commit to Kafka, and never runs more workers than partitions.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: weanstream-worker
spec:
  scaleTargetRef:
    name: weanstream-worker
  # Never zero: a quiet stream still has windows to publish and alerts to resolve.
  minReplicaCount: 1
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 600
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: WEANSTREAM_KAFKA
        consumerGroupFromEnv: WEANSTREAM_GROUP
        topicFromEnv: WEANSTREAM_INPUT_TOPIC
        lagThreshold: "100000" # for each worker: a few seconds of its work
        offsetResetPolicy: earliest
