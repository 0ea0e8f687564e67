# Prometheus alert rules for Yardmaster. With several apps in one Prometheus, add your own label for the app
# to each `by (...)`. Every process reports the same queue gauges and deaths, so those take `max`, never `sum`.
groups:
  - name: yardmaster
    rules:
      - alert: YardmasterQueueLate
        expr: max by (queue) (yardmaster_queue_wait_seconds) > max by (queue) (yardmaster_queue_wait_target_seconds)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Jobs in {{ $labels.queue }} wait {{ $value | humanizeDuration }}, which is over their target"
          description: "`yardmaster stats` shows whose they are. Hold or throttle a flood, or add servers."

      - alert: YardmasterQueueStuck
        # A queue of throttled workers has no target, and so is never late.
        expr: |
          max by (queue) (yardmaster_queue_wait_seconds) > 3600
          unless on (queue) sum by (queue) (rate(yardmaster_jobs_processed_total[1h])) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "Jobs wait in {{ $labels.queue }}, and none has ended for an hour"
          description: "It has no server, or hung jobs fill its slots."

      - alert: YardmasterWaitsOffTarget
        expr: |
          sum by (urgency, feature_category) (rate(yardmaster_job_waits_on_target_total[30m]))
            / sum by (urgency, feature_category) (rate(yardmaster_job_wait_seconds_count[30m])) < 0.99
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of {{ $labels.urgency }} urgency jobs start in time"
          description: "Time at a limit, a hold or a throttle counts as waiting."

      - alert: YardmasterRunsOffTarget
        expr: |
          sum by (worker, feature_category) (rate(yardmaster_job_runs_on_target_total[30m]))
            / sum by (worker, feature_category) (rate(yardmaster_job_run_seconds_count[30m])) < 0.99
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of {{ $labels.worker }} jobs run within their target"
          description: "Split the work into smaller jobs, or lower the worker's urgency."

      - alert: YardmasterWorkerFailing
        expr: |
          sum by (worker, feature_category) (rate(yardmaster_jobs_failed_total[10m]))
            / sum by (worker, feature_category) (rate(yardmaster_jobs_processed_total[10m])) > 0.1
          and sum by (worker, feature_category) (increase(yardmaster_jobs_failed_total[10m])) > 5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.worker }} attempts fail"

      - alert: YardmasterJobsDying
        # Not the size of the dead set, which stands still at its cap.
        expr: delta(max(yardmaster_deaths_total)[15m:1m]) > 10
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value | humanize }} jobs went to the dead set in 15 minutes"

      - alert: YardmasterNotFetching
        # A web process that only reports the queues has no slots, and is never ready.
        expr: yardmaster_ready == 0 and on (job, instance) last_over_time(yardmaster_slots[1d])
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} is fetching no jobs"
          description: "Its /ready says why."

      - alert: YardmasterNotAnswering
        # A blocked event loop reports nothing, so no other rule can see it.
        expr: up == 0 and on (job, instance) last_over_time(yardmaster_ready[1d])
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} answers no scrape"
          description: "It is down, or a job blocks its event loop. `yardmaster processes` shows which."

      - alert: YardmasterDown
        expr: absent(yardmaster_redis_up == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "No Yardmaster process is both running and in touch with Redis"
