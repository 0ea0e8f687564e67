# One process serves every queue. It favours alpha, and starves none.
#
#   yardmaster run -r jobs.ts -C one-process.yml
sidekiq:
  concurrency: 20
  queue_routing:
    alpha: "urgency=high"
