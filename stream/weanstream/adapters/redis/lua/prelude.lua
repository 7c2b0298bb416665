-- Comes before every script. ARGV[1] is the group's key prefix and ARGV[2] the call's arguments.
-- An event's name is always the last part of a key or member, so no name can pose as another.
local prefix = ARGV[1]
local args = cmsgpack.unpack(ARGV[2])
local call = redis.call

-- The first and last place of each chunk of a range: Lua cannot unpack more than a few thousand
-- values. The size is even, so that no chunk parts a field from its value.
local function chunks(first, last)
  return function()
    if first > last then return end
    local from = first
    first = first + 2000
    return from, math.min(first - 1, last)
  end
end

-- One command over a list of any length.
local function each(command, key, values)
  for from, to in chunks(1, #values) do call(command, key, unpack(values, from, to)) end
end

-- The places, from 0, of the ids that have been counted.
local function known(ids)
  local places = {}
  for from, to in chunks(1, #ids) do
    local found = call('SMISMEMBER', prefix .. 'seen', unpack(ids, from, to))
    for i = 1, #found do
      if found[i] == 1 then places[#places + 1] = from + i - 2 end
    end
  end
  return places
end

local function lease(queue, now, until_, limit)
  local members = call('ZRANGEBYSCORE', queue, '-inf', now, 'LIMIT', 0, limit)
  local scored, score = {}, tostring(until_)
  for i, member in ipairs(members) do scored[2 * i - 1], scored[2 * i] = score, member end
  each('ZADD', queue, scored)
  return members
end

local function network_rows(event)
  local rows = 0
  for _, seen in ipairs(call('HVALS', prefix .. 'slices:' .. event)) do
    rows = rows + math.min(tonumber(seen), SLICE_SIZE)
  end
  return rows
end

local function schedule_refresh(event, rows, grown, now)
  local delay = grown > 0 and REFRESH_SOONEST * REFRESH_GROWTH * rows / grown or REFRESH_LATEST
  delay = math.floor(math.max(REFRESH_SOONEST, math.min(REFRESH_LATEST, delay)))
  call('ZADD', prefix .. 'due-refreshes', 'LT', now + delay, event)
end

local function drop_slice(event, start)
  call('HDEL', prefix .. 'slices:' .. event, start)
  call('UNLINK', prefix .. 'slice:' .. start .. ':' .. event)
end
