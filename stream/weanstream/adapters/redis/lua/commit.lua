#!lua flags=no-cluster
-- Applies one batch. Lua cannot roll back, so every refusal comes before the first write.
local now = args.now

local function refused()
  local layout = call('GET', prefix .. 'layout')
  if layout ~= args.layout then return true end
  for _, move in ipairs(args.moves) do
    if (call('HGET', prefix .. 'positions', move[1]) or '') ~= move[2] then return true end
  end
  return #known(args.ids) > 0 or #known(args.repeats) < #args.repeats
end

local LAYOUT = '<' .. string.rep('d', TOTALS_BYTES / 8)
local totals_read = 0

-- Adds the next totals in ARGV[3] to a field. Returns them, and what the field held before.
local function add_next(key, field)
  local totals = ARGV[3]:sub(totals_read + 1, totals_read + TOTALS_BYTES)
  totals_read = totals_read + TOTALS_BYTES
  if call('HSETNX', key, field, totals) == 1 then return totals end
  local stored = call('HGET', key, field)
  local sums, more = {struct.unpack(LAYOUT, stored)}, {struct.unpack(LAYOUT, totals)}
  for i = 1, TOTALS_BYTES / 8 do sums[i] = sums[i] + more[i] end
  call('HSET', key, field, struct.pack(LAYOUT, unpack(sums)))
  return totals, stored
end

local function genuine(totals)
  if not totals then return 0 end
  local posts, spam = struct.unpack('<dd', totals)
  return posts - spam
end

local function thinned(block, seen, size)
  return (block:gsub('(%d+)\t[^\n]*\n', function(rank)
    if tonumber(rank) * seen >= RANKS * size then return '' end
  end))
end

-- Appends to a sample (see network/sampling.py), and returns what it kept. Each time its count
-- doubles, the lines that have fallen out are removed, so it holds at most about 1.7 times its size.
local function sample(key, block, before, after, size)
  if after > size then
    block = thinned(block, after, size)
    if select(2, math.frexp(after)) > select(2, math.frexp(before)) then
      call('SET', key, thinned(call('GET', key) or '', after, size))
    end
  end
  if block ~= '' then call('APPEND', key, block) end
  return block
end

local function record_ids()
  each('SADD', prefix .. 'seen', args.ids)
  local arrivals, first = {}, 1
  local starts, lasts = unpack(args.spans)
  for i, start in ipairs(starts) do
    for from, to in chunks(first, lasts[i]) do
      call('RPUSH', prefix .. 'ids:' .. start, unpack(args.ids, from, to))
    end
    first = lasts[i] + 1
    arrivals[2 * i - 1], arrivals[2 * i] = now, start
  end
  each('ZADD', prefix .. 'arrivals', arrivals)
end

local function add_windows()
  local events, starts, blocks = unpack(args.windows)
  local windows, samples = prefix .. 'windows:', prefix .. 'samples:'
  local due, marks, opened = tostring(now + PUBLISH_DELAY), {}, {}
  for i, event in ipairs(events) do
    local start = starts[i]
    local name = start .. ':' .. event
    local added, stored = add_next(windows .. event, start)
    if not stored then
      opened[start] = opened[start] or {}
      table.insert(opened[start], event)
    end
    local before = genuine(stored)
    sample(samples .. name, blocks[i], before, before + genuine(added), SAMPLE_SIZE)
    marks[2 * i - 1], marks[2 * i] = due, name
  end
  for start, names in pairs(opened) do each('RPUSH', prefix .. 'events:' .. start, names) end
  for from, to in chunks(1, #marks) do
    call('ZADD', prefix .. 'due-windows', 'NX', unpack(marks, from, to))
  end
end

local function add_facets()
  local events, facets, values = unpack(args.facets)
  for i, event in ipairs(events) do
    local key, field = prefix .. 'facets:' .. event, facets[i] .. ':' .. values[i]
    if call('HEXISTS', key, field) == 0 and call('HLEN', key) >= MAX_FACETS then
      field = facets[i] .. ':' .. OTHER
    end
    add_next(key, field)
  end
end

local function add_heat(event, heat)
  local stored = tonumber(call('ZSCORE', prefix .. 'heat', event))
  if stored then
    heat = math.max(heat, stored) + math.log(1 + 2 ^ -math.abs(heat - stored)) / math.log(2)
  end
  call('ZADD', prefix .. 'heat', heat, event)
end

-- Slides the event's network to its newest post, and adds the slices that are still inside.
local function add_network(event, newest, slices)
  local changed, key, added = 0, prefix .. 'slices:' .. event, prefix .. 'added:' .. event
  local stored = tonumber(call('HGET', prefix .. 'newest', event))
  if not stored or newest > stored then
    call('HSET', prefix .. 'newest', event, newest)
    local held = call('HGETALL', key)
    for i = 1, #held, 2 do
      if tonumber(held[i]) <= newest - args.reach then
        drop_slice(event, held[i])
        call('UNLINK', added)
        changed = changed + math.min(tonumber(held[i + 1]), SLICE_SIZE)
      end
    end
  else
    newest = stored
  end
  local extending = call('EXISTS', added) == 1
  for _, slice in ipairs(slices) do
    local start, seen, block = slice[1], slice[2], slice[3]
    if tonumber(start) > newest - args.reach then
      local after = call('HINCRBY', key, start, seen)
      block = sample(prefix .. 'slice:' .. start .. ':' .. event, block, after - seen, after, SLICE_SIZE)
      if extending then call('APPEND', added, block) end
      if block ~= '' then changed = changed + math.ceil(seen * math.min(1, SLICE_SIZE / after)) end
    end
  end
  if changed > 0 then
    local rows, grown = network_rows(event), call('HINCRBY', prefix .. 'grown', event, changed)
    if extending and grown > EXTEND_BY * rows then call('UNLINK', added) end
    if call('SISMEMBER', prefix .. 'refreshing', event) == 0 then
      schedule_refresh(event, rows, grown, now)
    end
  end
end

if refused() then return 0 end
for _, move in ipairs(args.moves) do call('HSET', prefix .. 'positions', move[1], move[3]) end
record_ids()
add_windows()
add_facets()
for _, event in ipairs(args.events) do
  add_heat(event[1], event[3])
  add_network(event[1], event[2], event[4])
end
return 1
