# Sidekiq's Web UI, called through Rack with no server.
require "rack"
require "sidekiq/web"

SESSION = {}

def request(method, path, params = {})
  Rack::MockRequest.new(Sidekiq::Web).request(method, path, "rack.session" => SESSION, :params => params)
end

def page(path)
  response = request("GET", path)
  raise "#{path} answered #{response.status}" unless response.ok?
  response.body
end

# The main pages, and the page of each queue and job that they link to.
def all_pages
  lists = %w[/ /stats /stats/queues /busy /queues /retries /scheduled /morgue].to_h { |path| [path, page(path)] }
  links = lists.values.join.scan(%r{href=["'](/queues/\w+|/(?:retries|scheduled|morgue)/[\d.]+-\h+)}).flatten.uniq
  lists.merge(links.to_h { |path| [path, page(path)] })
end

def press(button, path, fields = {})
  token = page(path)[/name=.authenticity_token. value=.([^"']+)/, 1]
  response = request("POST", path, fields.merge(button => "1", "authenticity_token" => token))
  raise "#{button} on #{path} answered #{response.status}" unless response.redirect?
end
