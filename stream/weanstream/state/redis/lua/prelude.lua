-- Comes before every script. ARGV[1] is the group's key prefix and ARGV[2] the call's arguments.
-- An event's name is always the last part of a key, so no name can pose as another.
-- A call costs several times as much as one more argument, so each carries as many as it can.
local prefix = ARGV[1]
local args = cmsgpack.unpack(ARGV[2])
local call = redis.call

-- No number is handed to Redis as it is: some versions would write it as 1.7198e+12.
local function text(number) return string.format('%.17g', number) end

-- Lua cannot unpack more than a few thousand values. Even, so as not to part a field from its value.
local CHUNK = 2000

-- One command over a list of any length. A flag, such as NX, goes before the list.
local function each(command, name, values, flag)
  for from = 1, #values, CHUNK do
    local to = math.min(from + CHUNK - 1, #values)
    if flag then
      call(command, prefix .. name, flag, unpack(values, from, to))
    else
      call(command, prefix .. name, unpack(values, from, to))
    end
  end
end

-- The same for a command that answers for each value.
local function fetch(command, name, values)
  local found = {}
  for from = 1, #values, CHUNK do
    local part = call(command, prefix .. name, unpack(values, from, math.min(from + CHUNK - 1, #values)))
    if #part == #values then return part end
    for i = 1, #part do found[from + i - 1] = part[i] end
  end
  return found
end

local function push(list, first, second)
  local size = #list
  list[size + 1], list[size + 2] = first, second
end

-- Each value so many times.
local function repeated(values, counts)
  local all, size = {}, 0
  for i, value in ipairs(values) do
    for place = size + 1, size + counts[i] do all[place] = value end
    size = size + counts[i]
  end
  return all
end

-- Each run of one event's rows, in chunks: the event, and the first and last place.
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

-- What is stored for each of these windows, or false.
local function stored_windows(events, starts)
  local found = {}
  for event, first, last in runs(events) do
    local part = call('HMGET', prefix .. 'windows:' .. event, unpack(starts, first, last))
    for i = 1, #part do found[first + i - 1] = part[i] end
  end
  return found
end

-- A window is its totals, then the time of its last arrival, or CLOSED once its ids have gone.
-- One from format 1 has no such time: it shares its ids with others, and closes when they go.
local TOTALS, TOTALS_BYTES, CLOSED = '<' .. string.rep('d', WIDTH), 8 * WIDTH, 0
local function totals_at(packed, place)
  local totals = {struct.unpack(TOTALS, packed, (place - 1) * TOTALS_BYTES + 1)}
  totals[WIDTH + 1] = nil
  return totals
end
local function arrival_of(window)
  return #window > TOTALS_BYTES and struct.unpack('<d', window, TOTALS_BYTES + 1) or nil
end

-- As `unpack_windows` takes them: events, how many windows each has, their starts and their values.
local function window_table(events, starts, windows)
  local names, counts = {}, {}
  for event, first, last in runs(events) do
    names[#names + 1], counts[#counts + 1] = event, last - first + 1
  end
  return {names, counts, table.concat(starts, ' '), windows}
end

-- A window in `changed-windows`. Those that are due together then sort by event.
local function mark(event, start) return event .. ':' .. start end

-- In `counted`, this byte parts an id's events. UTF-8 never holds it.
local APART = '\255'

local function lease(queue, now, until_, limit)
  local members = call('ZRANGEBYSCORE', prefix .. queue, '-inf', text(now), 'LIMIT', '0', text(limit))
  local scored, score = {}, text(until_)
  for _, member in ipairs(members) do push(scored, score, member) end
  each('ZADD', queue, scored)
  return members
end

-- Each event's record in `networks`, or a new one.
local function read_networks(events)
  local networks = fetch('HMGET', 'networks', events)
  for i, packed in ipairs(networks) do
    networks[i] = packed and cmsgpack.unpack(packed) or {slices = {}, grown = 0, extended = 0, room = 0}
  end
  return networks
end

-- The fields of a NetworkSize.
local function size_of(event, network, firing)
  local rows = 0
  for _, seen in pairs(network.slices) do rows = rows + math.min(seen, SLICE_SIZE) end
  return {event, rows, network.grown, network.extended, firing == 1}
end

local function slice_key(event, start) return prefix .. 'slice:' .. start .. ':' .. event end
