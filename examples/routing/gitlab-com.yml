# The seven shards that GitLab proposed for GitLab.com. Here one command starts a process for each
# of the six named queues; in a fleet, give each its own machines. The second is the catch-all.
#
#   yardmaster cluster -r jobs.ts -C gitlab-com.yml alpha beta charlie delta echo foxtrot
#   yardmaster cluster -r jobs.ts -C gitlab-com.yml --negate alpha,beta,charlie,delta,echo,foxtrot
sidekiq:
  queue_routing:
    # Search comes first, as echo would swallow it. The other rules then need not exclude it.
    foxtrot: "feature_category=global_search"
    alpha: "resource_boundary=cpu & urgency=high"
    beta: "resource_boundary=unknown & urgency=high"
    charlie: "resource_boundary=memory"
    delta: "resource_boundary=cpu & urgency!=high"
    echo: "resource_boundary=unknown & urgency!=high"
    # No worker gets this far. The catch-all serves mailers, pinned workers and jobs sent to a queue by name.
    default: "*"
