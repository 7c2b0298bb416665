# These rules watch the system. Alerts about emotions come from the workers, with their reasons.
# They assume one group. For several, label each group's targets and add that label to every sum.
groups:
  - name: weanstream
    rules:
      - alert: WeanstreamNoWorker
        expr: absent(weanstream_waiting)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is being scraped.

      - alert: WeanstreamWaiting
        expr: weanstream_waiting == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is waiting for Kafka or Redis; its /readyz says which."

      - alert: WeanstreamFallingBehind
        expr: sum(weanstream_lag) > 10000 and sum(weanstream_lag) >= sum(weanstream_lag offset 5m)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Lag is high and is not falling. Add workers, up to one for each partition.

      - alert: WeanstreamPostsLost
        # A worker counts a loss as it starts, so the first scrape has no increase to show.
        expr: >
          sum(
            increase(weanstream_offsets_lost_total[1h]) > 0
            or (weanstream_offsets_lost_total unless weanstream_offsets_lost_total offset 1h)
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted posts before they were read. Lengthen the topic's retention.

      - alert: WeanstreamDeadLetters
        expr: >
          sum(rate(weanstream_dead_letters_total[10m]))
          > 0.01 * sum(rate(weanstream_posts_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Dead letters exceed 1% of posts. Their topic gives the reasons.

      - alert: WeanstreamNotificationsDropped
        expr: sum(increase(weanstream_notifications_dropped_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: An alert could not be delivered to a receiver, and was given up.

      - alert: WeanstreamPageCannotRead
        expr: weanstream_state_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The page and the per-event metrics cannot read the group's state.
