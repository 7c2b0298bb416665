-- Comes before every script. ARGV[1] is the group's key prefix and ARGV[2] the call's arguments.
-- An event's name is always the last part of a key, so no name can pose as another.
-- A call costs several times as much as one more argument, so each carries as many as it can.
local prefix = ARGV[1]
local args = cmsgpack.unpack(ARGV[2])
local call = redis.call

-- Lua cannot unpack more than a few thousand values. Even, so as not to part a field from its value.
local CHUNK = 2000

-- The first and last place of each chunk of a range.
local function chunks(first, last)
  return function()
    if first > last then return end
    local from = first
    first = first + CHUNK
    return from, math.min(first - 1, last)
  end
end

-- One command over a list of any length.
local function each(command, key, values)
  for from, to in chunks(1, #values) do call(command, key, unpack(values, from, to)) end
end

-- Each run of one event's windows, in chunks: the event, and the first and last place.
local function runs(events)
  local last = 0
  return function()
    local first = last + 1
    local event = events[first]
    if not event then return end
    last = first
    while events[last + 1] == event and last - first < CHUNK do last = last + 1 end
    return event, first, last
  end
end

local function stored_windows(event, starts, first, last)
  return call('HMGET', prefix .. 'windows:' .. event, unpack(starts, first, last))
end

-- A window in `due-windows`. Those that are due together then sort by event.
local function mark(event, start)
  return event .. ':' .. start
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

local function drop_slices(event, starts)
  if #starts == 0 then return end
  local keys = {prefix .. 'added:' .. event}
  for i, start in ipairs(starts) do keys[i + 1] = prefix .. 'slice:' .. start .. ':' .. event end
  call('HDEL', prefix .. 'slices:' .. event, unpack(starts))
  call('UNLINK', unpack(keys))
end
