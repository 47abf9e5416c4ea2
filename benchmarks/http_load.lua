-- For wrk. Takes a file for the answers, then for a POST a file of stories and a label for their ids.
-- Each line of the stories is a JSON object with no id. A request's id is the label and its number.

local answers, label
local stories, sent = {}, 0

function init(arguments)
  answers, label = assert(io.open(arguments[1], "w")), arguments[3]
  if not label then
    return
  end
  for line in io.lines(arguments[2]) do
    local whole = wrk.format("POST", nil, nil, '{"id":"' .. label .. '-000000000",' .. line:sub(2))
    local _, last = whole:find(label .. "-000000000", 1, true)
    stories[#stories + 1] = { whole:sub(1, last - 9), whole:sub(last + 1) }
  end
end

local probe

function request()
  if not label then
    probe = probe or wrk.format()
    return probe
  end
  local story = stories[sent % #stories + 1]
  sent = sent + 1
  return string.format("%s%09d%s", story[1], sent - 1, story[2])
end

function response(status, _, body)
  answers:write(status, " ", body, "\n")
end

function done(summary)
  local errors = summary.errors
  print(summary.duration / 1e6, errors.connect + errors.read + errors.write + errors.timeout)
end
