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

-- The next totals in ARGV[3], added to any that were stored.
local function add_next(stored)
  local totals = ARGV[3]:sub(totals_read + 1, totals_read + TOTALS_BYTES)
  totals_read = totals_read + TOTALS_BYTES
  if not stored then return totals end
  local sums, more = {struct.unpack(LAYOUT, stored)}, {struct.unpack(LAYOUT, totals)}
  for i = 1, TOTALS_BYTES / 8 do sums[i] = sums[i] + more[i] end
  return struct.pack(LAYOUT, unpack(sums))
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

-- Keys and blocks, in turn, of the samples that this batch begins.
local begun = {}

-- Appends to a sample (see network/sampling.py), and returns what it kept. Each time its count
-- doubles, the lines that have fallen out are removed, so it holds at most about 1.7 times its size.
local function sample(key, block, before, after, size)
  if after > size then block = thinned(block, after, size) end
  if before == 0 then
    local count = #begun
    begun[count + 1], begun[count + 2] = key, block
  elseif after > size and select(2, math.frexp(after)) > select(2, math.frexp(before)) then
    call('SET', key, thinned(call('GET', key) or '', after, size) .. block)
  elseif block ~= '' then
    call('APPEND', key, block)
  end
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
  local due, marks, opened = tostring(now + PUBLISH_DELAY), {}, {}
  for event, first, last in runs(events) do
    local held, fields = stored_windows(event, starts, first, last), {}
    for place, stored in ipairs(held) do
      local i = first + place - 1
      local start, totals = starts[i], add_next(stored)
      if not stored then
        opened[start] = opened[start] or {}
        table.insert(opened[start], event)
      end
      local key = prefix .. 'samples:' .. start .. ':' .. event
      sample(key, blocks[i], genuine(stored), genuine(totals), SAMPLE_SIZE)
      fields[2 * place - 1], fields[2 * place] = start, totals
      marks[2 * i - 1], marks[2 * i] = due, mark(event, start)
    end
    call('HSET', prefix .. 'windows:' .. event, unpack(fields))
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
    call('HSET', key, field, add_next(call('HGET', key, field)))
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
  else
    newest = stored
  end
  local held, counts, left = call('HGETALL', key), {}, {}
  for i = 1, #held, 2 do
    local start, seen = held[i], tonumber(held[i + 1])
    counts[start] = seen
    if tonumber(start) <= newest - args.reach then
      left[#left + 1] = start
      changed = changed + math.min(seen, SLICE_SIZE)
    end
  end
  drop_slices(event, left)
  local extending, fields = call('EXISTS', added) == 1, {}
  for _, slice in ipairs(slices) do
    local start, seen, block = slice[1], slice[2], slice[3]
    if tonumber(start) > newest - args.reach then
      local after = (counts[start] or 0) + seen
      table.insert(fields, start)
      table.insert(fields, after)
      block = sample(prefix .. 'slice:' .. start .. ':' .. event, block, after - seen, after, SLICE_SIZE)
      if extending then call('APPEND', added, block) end
      if block ~= '' then changed = changed + math.ceil(seen * math.min(1, SLICE_SIZE / after)) end
    end
  end
  each('HSET', key, fields)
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
for from, to in chunks(1, #begun) do call('MSET', unpack(begun, from, to)) end
return 1
