# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a restart is not an absence
    interval: 1m
    input_series:
      - series: weanstream_waiting{instance="a"}
        values: 0x5 stale _x2 0x5 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: WeanstreamNoWorker, exp_alerts: []}
      - {eval_time: 14m, alertname: WeanstreamNoWorker, exp_alerts: []}
      - eval_time: 25m
        alertname: WeanstreamNoWorker
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker is being scraped.

  - name: a short outage is ridden out
    interval: 1m
    input_series:
      - series: weanstream_waiting{instance="a"}
        values: 0 1 0 0 1x10
    alert_rule_test:
      - {eval_time: 1m, alertname: WeanstreamWaiting, exp_alerts: []}
      - {eval_time: 5m, alertname: WeanstreamWaiting, exp_alerts: []}
      - eval_time: 8m
        alertname: WeanstreamWaiting
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a is waiting for Kafka or Redis; its /readyz says which.

  - name: a backlog that is being worked off is no trouble
    interval: 1m
    input_series:
      - series: weanstream_lag{instance="a"}
        values: 900000-20000x30 300000+20000x30
    alert_rule_test:
      - {eval_time: 29m, alertname: WeanstreamFallingBehind, exp_alerts: []}
      - eval_time: 55m
        alertname: WeanstreamFallingBehind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Lag is high and is not falling. Add workers, up to one for each partition.

  - name: a loss is seen even if it came before the first scrape
    interval: 1m
    input_series:
      - series: weanstream_offsets_lost_total{instance="a"}
        values: _x5 40x100
    alert_rule_test:
      - {eval_time: 3m, alertname: WeanstreamPostsLost, exp_alerts: []}
      - {eval_time: 90m, alertname: WeanstreamPostsLost, exp_alerts: []}
      - eval_time: 10m
        alertname: WeanstreamPostsLost
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Kafka deleted posts before they were read. Lengthen the topic's retention.

  - name: so is a later loss
    interval: 1m
    input_series:
      - series: weanstream_offsets_lost_total{instance="a"}
        values: 0x70 40x30
    alert_rule_test:
      - {eval_time: 10m, alertname: WeanstreamPostsLost, exp_alerts: []}
      - {eval_time: 65m, alertname: WeanstreamPostsLost, exp_alerts: []}
      - eval_time: 80m
        alertname: WeanstreamPostsLost
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Kafka deleted posts before they were read. Lengthen the topic's retention.

  - name: a few dead letters are usual
    interval: 1m
    input_series:
      - series: weanstream_posts_total{instance="a"}
        values: 0+1000x60
      - series: weanstream_dead_letters_total{instance="a"}
        values: 0+2x30 60+100x30
    alert_rule_test:
      - {eval_time: 29m, alertname: WeanstreamDeadLetters, exp_alerts: []}
      - eval_time: 55m
        alertname: WeanstreamDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Dead letters exceed 1% of posts. Their topic gives the reasons.

  - name: one dropped notification is enough
    interval: 1m
    input_series:
      - series: weanstream_notifications_dropped_total{instance="a"}
        values: 0x10 1x100
    alert_rule_test:
      - {eval_time: 9m, alertname: WeanstreamNotificationsDropped, exp_alerts: []}
      - {eval_time: 90m, alertname: WeanstreamNotificationsDropped, exp_alerts: []}
      - eval_time: 15m
        alertname: WeanstreamNotificationsDropped
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An alert could not be delivered to a receiver, and was given up.

  - name: the page may miss one scrape
    interval: 1m
    input_series:
      - series: weanstream_state_up{instance="a"}
        values: 1 0 1 1 0x10
    alert_rule_test:
      - {eval_time: 1m, alertname: WeanstreamPageCannotRead, exp_alerts: []}
      - {eval_time: 6m, alertname: WeanstreamPageCannotRead, exp_alerts: []}
      - eval_time: 12m
        alertname: WeanstreamPageCannotRead
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The page and the per-event metrics cannot read the group's state.
