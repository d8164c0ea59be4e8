-- Asks for its arguments in turn, and sorts the answers. Each write has a body of its own.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  paths, serial = arguments, 0
  whole, unstamped, failed, wrong = 0, 0, 0, 0
end

function request()
  serial = serial + 1
  local path = paths[serial % #paths + 1]
  if path == "/write" then
    return wrk.format("POST", path, {}, "n=" .. serial)
  end
  return wrk.format("GET", path)
end

function response(status, headers, body)
  if status >= 500 then
    failed = failed + 1
  elseif status ~= 200 or not (headers["content-encoding"] or body:sub(-7) == "</html>") then
    wrong = wrong + 1
  else
    whole = whole + 1
    if body:find("<form>", 1, true) then unstamped = unstamped + 1 end
  end
end

function done(summary, latency)
  local thread, errors = threads[1], summary.errors
  print(string.format(
    '{"whole": %d, "unstamped": %d, "5xx": %d, "wrong": %d, "broken": %d, "p99_ms": %.1f}',
    thread:get("whole"), thread:get("unstamped"), thread:get("failed"), thread:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout, latency:percentile(99) / 1000))
end
