# The Ruby side of the tests: a small Sidekiq application.
require "sidekiq"
require "sidekiq/api"
require "sidekiq/scheduled"

Redis.silence_deprecations = true if Redis.respond_to?(:silence_deprecations=)

# The tests say whose scheduler moves a job, so a Ruby server's own never does.
class IdlePoller
  def enqueue_jobs; end
  def terminate; end
end
Sidekiq.options[:scheduled_enq] = IdlePoller

def move_due_jobs
  Sidekiq::Scheduled::Enq.new.enqueue_jobs
end

class EchoJob
  include Sidekiq::Worker

  def perform(*args)
    Sidekiq.redis { |redis| redis.rpush("echoes", args.inspect) }
  end
end

class FailingJob
  include Sidekiq::Worker

  def perform(*)
    raise ArgumentError, "Not in Ruby"
  end
end

# Its worker has moved to TypeScript.
class MovedJob
  include Sidekiq::Worker
  sidekiq_options queue: "beta"
end
