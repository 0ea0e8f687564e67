# Urgent work has a process to itself, so slow jobs cannot take all its slots. The other process
# takes everything else, including any queue that a later rule starts to use.
#
#   yardmaster cluster -r jobs.ts -C urgent-and-catch-all.yml alpha
#   yardmaster cluster -r jobs.ts -C urgent-and-catch-all.yml --negate alpha
sidekiq:
  queue_routing:
    alpha: "urgency=high"
    beta: "urgency=throttled"
