#!lua flags=no-cluster
-- Applies one batch. Lua cannot roll back, so every refusal comes before the first write.
-- ARGV[3] holds the windows' totals and ARGV[4] the splits'. Each later one is an entry for
-- `open-windows`, with the ids that some windows gain.
local events, starts, blocks, arrivals = unpack(args.windows)
local stored = stored_windows(events, starts)
local entries, counted = {}, {}
for i = 5, #ARGV do entries[i - 4] = cmsgpack.unpack(ARGV[i]) end

-- In any order: a batch's events are stored sorted, and its worker may have them as they were given.
local function same_events(found, names)
  if found == names[1] then return #names == 1 end
  local all = APART .. found .. APART
  for _, name in ipairs(names) do
    if not all:find(APART .. name .. APART, 1, true) then return false end
  end
  return #found == #table.concat(names, APART)
end

local function stale()
  if call('GET', prefix .. 'layout') ~= args.fingerprint then return true end
  for _, move in ipairs(args.moves) do
    if (call('HGET', prefix .. 'positions', move[1]) or '') ~= move[2] then return true end
  end
  local ids, names = unpack(args.known)
  for i, found in ipairs(fetch('HMGET', 'counted', ids)) do
    if not found or not same_events(found, names[i]) then return true end
    counted[ids[i]] = found
  end
  for _, entry in ipairs(entries) do
    local ids = entry[4]
    for i, found in ipairs(fetch('HMGET', 'counted', ids)) do
      if found and not counted[ids[i]] then return true end
    end
  end
end

local function closed_windows()
  local closed = {}
  local watermarks = call('EXISTS', prefix .. 'watermarks') == 1 and fetch('ZMSCORE', 'watermarks', events) or {}
  for i, window in ipairs(stored) do
    local expired = not window and watermarks[i] and tonumber(starts[i]) <= tonumber(watermarks[i])
    if expired or window and arrival_of(window) == CLOSED then
      closed[#closed + 1] = {events[i], tonumber(starts[i])}
    end
  end
  return closed
end

local function record_ids()
  for number, entry in ipairs(entries) do
    local names, _, lasts, ids = unpack(entry)
    local fields, first = {}, 1
    for run, event in ipairs(names) do
      for i = first, lasts[run] do
        local id = ids[i]
        local earlier = counted[id]
        local all = earlier and earlier .. APART .. event or event
        fields[2 * i - 1], fields[2 * i] = id, all
        if args.shared then counted[id] = all end
      end
      first = lasts[run] + 1
    end
    each('HSET', 'counted', fields)
    call('ZADD', prefix .. 'open-windows', text(args.latest), ARGV[number + 4])
  end
end

local function add(sums, more)
  for i = 1, WIDTH do sums[i] = sums[i] + more[i] end
  return sums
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
    push(begun, key, block)
  elseif after > size and select(2, math.frexp(after)) > select(2, math.frexp(before)) then
    call('SET', key, thinned(call('GET', key) or '', after, size) .. block)
  elseif block ~= '' then
    call('APPEND', key, block)
  end
  return block
end

local function add_windows()
  local due, marks = text(args.publish_at), {}
  for event, first, last in runs(events) do
    local fields = {}
    for i = first, last do
      local totals, before, arrival = ARGV[3]:sub((i - 1) * TOTALS_BYTES + 1, i * TOTALS_BYTES), 0, arrivals[i]
      if stored[i] then
        local held, earlier = totals_at(stored[i], 1), arrival_of(stored[i])
        totals, before = struct.pack(TOTALS, unpack(add(totals_at(totals, 1), held))), held[1] - held[2]
        arrival = earlier and math.max(earlier, arrival)
      end
      local posts, spam = struct.unpack('<dd', totals)
      sample(prefix .. 'samples:' .. starts[i] .. ':' .. event, blocks[i], before, posts - spam, SAMPLE_SIZE)
      push(fields, starts[i], arrival and totals .. struct.pack('<d', arrival) or totals)
      push(marks, due, mark(event, starts[i]))
    end
    each('HSET', 'windows:' .. event, fields)
  end
  each('ZADD', 'changed-windows', marks, 'NX')
end

-- Those of a hash's packed values that it has, by field. The function writes them back.
local function open_hash(name, wanted)
  local held = {}
  for i, packed in ipairs(fetch('HMGET', name, wanted)) do
    if packed and not held[wanted[i]] then held[wanted[i]] = cmsgpack.unpack(packed) end
  end
  return held, function()
    local fields = {}
    for field, value in pairs(held) do push(fields, field, cmsgpack.pack(value)) end
    each('HSET', name, fields)
  end
end

-- `splits` holds each value's sum over time, and under a dimension's bare name, how many it has.
local function add_splits()
  local events, starts, dimensions, names = unpack(args.splits)
  for event, first, last in runs(events) do
    local wanted, asked = {}, {}
    for i = first, last do
      if not asked[dimensions[i]] then push(wanted, dimensions[i], dimensions[i] .. ':' .. OTHER) end
      if not asked[names[i]] then wanted[#wanted + 1] = names[i] end
      asked[dimensions[i]], asked[names[i]] = true, true
    end
    local cells, save_cells = open_hash('cells:' .. event, {unpack(starts, first, last)})
    local sums, save_sums = open_hash('splits:' .. event, wanted)
    for i = first, last do
      local name, dimension = names[i], dimensions[i]
      if not sums[name] and name ~= dimension .. ':' .. OTHER then
        local held = sums[dimension] or 0
        if held < args.limits[dimension] then sums[dimension] = held + 1 else name = dimension .. ':' .. OTHER end
      end
      local window, totals = cells[starts[i]] or {}, totals_at(ARGV[4], i)
      sums[name] = sums[name] and add(sums[name], totals) or {unpack(totals)}
      window[name] = window[name] and add(window[name], totals) or totals
      cells[starts[i]] = window
    end
    save_cells()
    save_sums()
  end
end

local function add_trending(names, scores)
  local fields, new = {}, {}
  for i, held in ipairs(fetch('ZMSCORE', 'trending', names)) do
    local score, earlier = scores[i], tonumber(held)
    if earlier then
      score = math.max(score, earlier) + math.log(1 + 2 ^ -math.abs(score - earlier)) / math.log(2)
    else
      new[#new + 1] = names[i]
    end
    push(fields, text(score), names[i])
  end
  each('ZADD', 'trending', fields)
  if #new == 0 then return end
  -- Scores in `names` only rise, so that a reader can ask for those that it lacks.
  local last = tonumber(call('ZRANGE', prefix .. 'names', '-1', '-1', 'WITHSCORES')[2]) or 0
  local serial, named = text(math.max(args.now, last + 1)), {}
  for _, event in ipairs(new) do push(named, serial, event) end
  each('ZADD', 'names', named)
end

-- Slides a network to its newest post, and adds the slices that are still inside.
local function add_slices(event, network, newest, slices)
  local collected = network.room > 0
  for start, seen in pairs(network.slices) do
    if tonumber(start) <= newest - args.reach then
      call('UNLINK', slice_key(event, start))
      network.slices[start], network.room = nil, 0
      network.grown = network.grown + math.min(seen, SLICE_SIZE)
    end
  end
  for _, slice in ipairs(slices) do
    local start, seen, block = unpack(slice)
    if tonumber(start) > newest - args.reach then
      local after = (network.slices[start] or 0) + seen
      network.slices[start] = after
      block = sample(slice_key(event, start), block, after - seen, after, SLICE_SIZE)
      if block ~= '' then
        network.grown = network.grown + math.ceil(seen * math.min(1, SLICE_SIZE / after))
        if network.grown > network.room then network.room = 0 end
        if network.room > 0 then call('APPEND', prefix .. 'added:' .. event, block) end
      end
    end
  end
  if collected and network.room == 0 then call('UNLINK', prefix .. 'added:' .. event) end
end

-- Returns the sizes of those that need a place in the refresh queue.
local function add_networks(names, times, slices)
  local held, firing = fetch('HMGET', 'newest', names), fetch('SMISMEMBER', 'firing', names)
  local records, newests, queued, sizes, last_place = {}, {}, {}, {}, text(args.last_place)
  for i, network in ipairs(read_networks(names)) do
    local event, grown, newest = names[i], network.grown, math.max(times[i], tonumber(held[i]) or times[i])
    add_slices(event, network, newest, slices[i])
    network.arrival = args.now
    push(records, event, cmsgpack.pack(network))
    push(newests, event, text(newest))
    if network.grown > grown and not network.leased then
      push(queued, last_place, event)
      sizes[#sizes + 1] = size_of(event, network, firing[i])
    end
  end
  each('HSET', 'networks', records)
  each('HSET', 'newest', newests)
  each('ZADD', 'refresh-queue', queued, 'NX')
  return sizes
end

if stale() then return 0 end
local closed = closed_windows()
if #closed > 0 then return cmsgpack.pack({closed, {}}) end
for _, move in ipairs(args.moves) do call('HSET', prefix .. 'positions', move[1], move[3]) end
record_ids()
add_windows()
add_splits()
add_trending(unpack(args.trending))
local sizes = add_networks(unpack(args.networks))
for from = 1, #begun, CHUNK do call('MSET', unpack(begun, from, math.min(from + CHUNK - 1, #begun))) end
return cmsgpack.pack({{}, sizes})
