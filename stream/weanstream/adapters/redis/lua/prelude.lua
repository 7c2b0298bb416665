-- Comes before every script. ARGV[1] is the group's key prefix and ARGV[2] the call's arguments.
-- An event's name is always the last part of a key or member, so no name can pose as another.
local prefix = ARGV[1]
local args = cmsgpack.unpack(ARGV[2])
local call = redis.call

-- One command over a list of any length: Lua cannot unpack more than a few thousand values.
local function each(command, key, values, reply)
  for first = 1, #values, 2000 do
    local result = call(command, key, unpack(values, first, math.min(first + 1999, #values)))
    if reply then reply(result, first) end
  end
end

-- The places, from 0, of the ids that have been counted.
local function known(ids)
  local places = {}
  each('SMISMEMBER', prefix .. 'seen', ids, function(found, first)
    for i = 1, #found do
      if found[i] == 1 then places[#places + 1] = first + i - 2 end
    end
  end)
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
