# Each alert has an entry in docs/monitoring.md. A deployment is one job, whose name has "wirecoder" in it.
# What a replica counts is summed. What it reads from the store is the same on every replica, so it takes max.
groups:
  - name: wirecoder-stream
    rules:
      - alert: WirecoderNotCoding
        expr: >
          count by (job) (up{job=~".*wirecoder.*"})
          unless count by (job) (wirecoder_ready == 1 and on (job, instance) wirecoder_stalled_seconds{loop="code"} < 60)
          or absent(up{job=~".*wirecoder.*"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica is coding stories.
          runbook: docs/monitoring.md#wirecodernotcoding

      - alert: WirecoderNotLearning
        expr: >
          count by (job) (wirecoder_ready)
          unless count by (job) (wirecoder_stalled_seconds{loop="learn"} < 60)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No replica is reading corrections.
          runbook: docs/monitoring.md#wirecodernotlearning

      - alert: WirecoderReplicaUnavailable
        expr: up{job=~".*wirecoder.*"} unless on (job, instance) wirecoder_ready == 1
        # Longer than a new replica takes to read the store and fit it.
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A replica is down or not ready.
          runbook: docs/monitoring.md#wirecoderreplicaunavailable

      - alert: WirecoderLoopStuck
        expr: wirecoder_stalled_seconds > 60
        # Ends before the liveness probe restarts the replica.
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: A loop is alive but makes no progress.
          runbook: docs/monitoring.md#wirecoderloopstuck

      - alert: WirecoderStoriesLate
        expr: histogram_quantile(0.95, sum by (job, le) (rate(wirecoder_batch_latency_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Stories wait more than 10 seconds for their codes.
          runbook: docs/monitoring.md#wirecoderstorieslate

      - alert: WirecoderCorrectionsLate
        expr: max by (job, loop) (wirecoder_lag{loop=~"learn|follow"}) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Corrections are slow to reach the index.
          runbook: docs/monitoring.md#wirecodercorrectionslate

      - alert: WirecoderCorrectionsUnmatched
        expr: max by (job) (wirecoder_waiting_corrections) > 100
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Many corrections name stories that have not come.
          runbook: docs/monitoring.md#wirecodercorrectionsunmatched

      - alert: WirecoderMessagesRefused
        expr: sum by (job, reason) (increase(wirecoder_dead_letters_total[30m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Messages have gone to the dead letters.
          runbook: docs/monitoring.md#wirecodermessagesrefused

      - alert: WirecoderMostlyRefused
        # Good stories among the bad ones keep a partition from pausing, so WirecoderPaused stays quiet.
        expr: >
          sum by (job) (increase(wirecoder_dead_letters_total[10m])) > 100
          and sum by (job) (rate(wirecoder_dead_letters_total[10m])) > sum by (job) (rate(wirecoder_stories_total[10m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More messages are refused than coded.
          runbook: docs/monitoring.md#wirecodermostlyrefused

      - alert: WirecoderMessagesLost
        # A replica usually finds the gap before its first scrape, and `increase` cannot see that.
        expr: >
          increase(wirecoder_skipped_messages_total[1h]) > 0
          or (wirecoder_skipped_messages_total > 0 unless last_over_time(wirecoder_skipped_messages_total[1d] offset 1h))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Messages expired from a topic before they were read.
          runbook: docs/monitoring.md#wirecodermessageslost

      - alert: WirecoderTrainingTopicReset
        expr: >
          increase(wirecoder_training_topic_resets_total[1h]) > 0
          or (wirecoder_training_topic_resets_total > 0
              unless last_over_time(wirecoder_training_topic_resets_total[1d] offset 1h))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The training topic has lost facts that a replica had read.
          runbook: docs/monitoring.md#wirecodertrainingtopicreset

      - alert: WirecoderPaused
        expr: sum by (job, cause) (wirecoder_paused_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A partition of stories is paused, as none of its messages can be coded.
          runbook: docs/monitoring.md#wirecoderpaused

      - alert: WirecoderTransactionOpen
        # Kafka aborts a dead replica's transaction within about 30 seconds.
        expr: max by (job, topic) (wirecoder_open_transaction_seconds) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A transaction that was left open is holding back read_committed readers.
          runbook: docs/monitoring.md#wirecodertransactionopen

  # The last hour is compared with the same time yesterday, give or take two hours, and with that of last week.
  # It must differ from both, so no daily or weekly rhythm fires these. The 30 keeps them quiet at low volume.
  - name: wirecoder-volume
    rules:
      - record: job:wirecoder_stories:increase1h
        expr: sum by (job) (increase(wirecoder_stories_total[1h]))

      - record: job_code:wirecoder_codes:increase1h
        expr: sum by (job, code) (increase(wirecoder_codes_total[1h]))

      # It stands still when the whole wire is busy or slow, so that does not raise an alert for every code.
      - record: job_code:wirecoder_codes_per_story:ratio1h
        expr: job_code:wirecoder_codes:increase1h / on (job) group_left () (job:wirecoder_stories:increase1h > 0)

      - alert: WirecoderCodeSurged
        expr: >
          job_code:wirecoder_codes:increase1h > 3 * max_over_time(job_code:wirecoder_codes:increase1h[4h] offset 22h) + 30
          and job_code:wirecoder_codes_per_story:ratio1h
              > 1.5 * avg_over_time(job_code:wirecoder_codes_per_story:ratio1h[4h] offset 22h)
          and
          job_code:wirecoder_codes:increase1h > 3 * max_over_time(job_code:wirecoder_codes:increase1h[4h] offset 166h) + 30
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.code }} is given over three times as often as is usual at this hour."
          runbook: docs/monitoring.md#wirecodercodesurged

      - alert: WirecoderCodeCollapsed
        expr: >
          4 * job_code:wirecoder_codes:increase1h + 30 < min_over_time(job_code:wirecoder_codes:increase1h[4h] offset 22h)
          and 2 * job_code:wirecoder_codes:increase1h + 10
              < min_over_time(job_code:wirecoder_codes_per_story:ratio1h[4h] offset 22h)
              * on (job) group_left job:wirecoder_stories:increase1h
          and
          4 * job_code:wirecoder_codes:increase1h + 30 < min_over_time(job_code:wirecoder_codes:increase1h[4h] offset 166h)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.code }} is given under a quarter as often as is usual at this hour."
          runbook: docs/monitoring.md#wirecodercodecollapsed

      - alert: WirecoderWireQuiet
        expr: >
          4 * job:wirecoder_stories:increase1h + 30 < min_over_time(job:wirecoder_stories:increase1h[4h] offset 22h)
          and 4 * job:wirecoder_stories:increase1h + 30 < min_over_time(job:wirecoder_stories:increase1h[4h] offset 166h)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Under a quarter of the stories that are usual at this hour are being coded.
          runbook: docs/monitoring.md#wirecoderwirequiet

  - name: wirecoder-cms
    rules:
      - alert: WirecoderCallsFailing
        expr: >
          sum by (job) (rate(wirecoder_classify_requests_total{outcome!="answered"}[10m]))
          / sum by (job) (rate(wirecoder_classify_requests_total[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of the requests to code a story get no codes back.
          runbook: docs/monitoring.md#wirecodercallsfailing

      - alert: WirecoderEnrichmentFailed
        expr: sum by (job) (increase(wirecoder_enriched_messages_total{outcome="failed"}[30m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Stories have gone to the enriched topic without their codes.
          runbook: docs/monitoring.md#wirecoderenrichmentfailed

  - name: wirecoder-quality
    rules:
      - alert: WirecoderRulesOutdated
        expr: max by (job) (wirecoder_outdated_rules) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An editorial rule names a code that has been retired, blocked or split.
          runbook: docs/monitoring.md#wirecoderrulesoutdated

      - alert: WirecoderRefitRefused
        expr: max by (job) (wirecoder_refit_refused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An import made the model clearly worse, and is being kept out of it.
          runbook: docs/monitoring.md#wirecoderrefitrefused

      - alert: WirecoderModelPinned
        expr: max by (job) (wirecoder_model_pinned) == 1
        for: 7d
        labels: {severity: warning}
        annotations:
          summary: No import has been learnt for a week, as a model is pinned.
          runbook: docs/monitoring.md#wirecodermodelpinned

      - alert: WirecoderModelStale
        expr: >
          increase(wirecoder_refits_total{outcome="failed"}[15m]) > 0
          unless ignoring (outcome) increase(wirecoder_refits_total{outcome="done"}[15m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A replica's refits keep failing.
          runbook: docs/monitoring.md#wirecodermodelstale

      - alert: WirecoderStoriesUncoded
        expr: >
          sum by (job) (rate(wirecoder_stories_total{status="abstained"}[30m]))
          / sum by (job) (rate(wirecoder_stories_total[30m])) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: More than a quarter of the stories get no code.
          runbook: docs/monitoring.md#wirecoderstoriesuncoded

      - record: job_outcome:wirecoder_audit_codes:max
        expr: max by (job, outcome) (wirecoder_judged_codes{sample="audit", scheme="all"})

      # Until Prometheus has a week of history, this is the whole audit.
      - record: job_outcome:wirecoder_audit_codes:delta7d
        expr: >
          job_outcome:wirecoder_audit_codes:max - job_outcome:wirecoder_audit_codes:max offset 7d
          or job_outcome:wirecoder_audit_codes:max

      # Set the next two floors some way under what `wirecoder evaluate` gives on your archive.
      - alert: WirecoderCodesWrong
        expr: >
          sum by (job) (job_outcome:wirecoder_audit_codes:delta7d{outcome="right"})
          / (sum by (job) (job_outcome:wirecoder_audit_codes:delta7d{outcome=~"right|wrong"}) >= 200) < 0.7
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Precision in the last week's audit is under 70%.
          runbook: docs/monitoring.md#wirecodercodeswrong

      - alert: WirecoderCodesMissed
        expr: >
          sum by (job) (job_outcome:wirecoder_audit_codes:delta7d{outcome="right"})
          / (sum by (job) (job_outcome:wirecoder_audit_codes:delta7d{outcome=~"right|missed"}) >= 200) < 0.6
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Recall in the last week's audit is under 60%.
          runbook: docs/monitoring.md#wirecodercodesmissed

      - alert: WirecoderAuditUnanswered
        expr: max by (job) (wirecoder_audit_response_ratio) < 0.9 and max by (job) (wirecoder_audit_marked_stories) >= 50
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Too few audit stories are answered for the audit's figures to be trusted.
          runbook: docs/monitoring.md#wirecoderauditunanswered
