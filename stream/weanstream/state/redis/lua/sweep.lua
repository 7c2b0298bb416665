#!lua flags=no-cluster,allow-oom
-- An entry of `open-windows` is {events, starts, the place of each window's last id, ids}, and one
-- of `closed-windows` is {events, starts}. A call takes only a few, so as not to hold Redis up.
local work = 0

local function take(queue, before)
  local found = call('ZRANGEBYSCORE', prefix .. queue, '-inf', '(' .. text(before), 'WITHSCORES', 'LIMIT', '0', '1')
  if not found[1] then return end
  call('ZREM', prefix .. queue, found[1])
  return cmsgpack.unpack(found[1]), found[2]
end

local function requeue(queue, score, entry)
  if #entry[1] > 0 then call('ZADD', prefix .. queue, score, cmsgpack.pack(entry)) end
end

local function forget_network(event, network)
  for start in pairs(network.slices) do call('UNLINK', slice_key(event, start)) end
  call('UNLINK', prefix .. 'words:' .. event, prefix .. 'edges:' .. event, prefix .. 'added:' .. event)
  call('HDEL', prefix .. 'networks', event)
  call('HDEL', prefix .. 'versions', event)
  call('ZREM', prefix .. 'refresh-queue', event)
end

local function forget_event(event)
  forget_network(event, read_networks({event})[1])
  call('UNLINK', prefix .. 'cells:' .. event, prefix .. 'splits:' .. event)
  for _, name in ipairs({'newest', 'alert-states'}) do call('HDEL', prefix .. name, event) end
  for _, name in ipairs({'trending', 'names'}) do call('ZREM', prefix .. name, event) end
  call('SREM', prefix .. 'firing', event)
end

-- Each id stops being counted in the event beside it.
local function forget_ids(ids, events)
  local gone, rest, left = {}, {}, {}
  for i, found in ipairs(fetch('HMGET', 'counted', ids)) do
    local id = ids[i]
    found = left[id] or found
    if found == events[i] then
      gone[#gone + 1] = id
    elseif found then
      local all = APART .. found .. APART
      local from, to = all:find(APART .. events[i] .. APART, 1, true)
      if from then
        left[id] = (all:sub(1, from) .. all:sub(to + 1)):sub(2, -2)
        push(rest, id, left[id])
      end
    end
  end
  each('HSET', 'counted', rest)
  each('HDEL', 'counted', gone)
end

-- A window that has had a later post keeps all its ids, and is looked at again.
local function close_windows(entry, score)
  local events, starts, lasts, ids = unpack(entry)
  local renewed, latest, closed, old_ids, old_events = {{}, {}, {}, {}}, 0, {{}, {}}, {}, {}
  for i, window in ipairs(stored_windows(events, starts)) do
    local event, start, arrival = events[i], starts[i], window and arrival_of(window)
    local open = arrival and arrival >= args.before
    for place = (lasts[i - 1] or 0) + 1, lasts[i] do
      table.insert(open and renewed[4] or old_ids, ids[place])
      if not open then old_events[#old_ids] = event end
    end
    if open then
      local at = #renewed[1] + 1
      renewed[1][at], renewed[2][at], renewed[3][at] = event, start, #renewed[4]
      latest = math.max(latest, arrival)
    elseif window and arrival ~= CLOSED then
      call('HSET', prefix .. 'windows:' .. event, start, window:sub(1, TOTALS_BYTES) .. struct.pack('<d', CLOSED))
      call('UNLINK', prefix .. 'samples:' .. start .. ':' .. event)
      table.insert(closed[1], event)
      table.insert(closed[2], start)
    end
  end
  forget_ids(old_ids, old_events)
  local names = {}
  for event in runs(events) do names[#names + 1] = event end
  for i, network in ipairs(read_networks(names)) do
    if network.arrival and network.arrival < args.before then forget_network(names[i], network) end
  end
  requeue('open-windows', text(latest), renewed)
  requeue('closed-windows', score, closed)
  work = work + 10 + #ids + 5 * #events
end

local function drop_cells(event, start)
  local packed, key = call('HGET', prefix .. 'cells:' .. event, start), prefix .. 'splits:' .. event
  if not packed then return end
  for name, totals in pairs(cmsgpack.unpack(packed)) do
    local sums, dimension, value = cmsgpack.unpack(call('HGET', key, name)), name:match('^([^:]*):(.*)')
    for i = 1, WIDTH do sums[i] = sums[i] - totals[i] end
    if sums[1] > 0 then
      call('HSET', key, name, cmsgpack.pack(sums))
    else
      call('HDEL', key, name)
      if value ~= OTHER then
        call('HSET', key, dimension, cmsgpack.pack(cmsgpack.unpack(call('HGET', key, dimension)) - 1))
      end
    end
    work = work + 5
  end
  call('HDEL', prefix .. 'cells:' .. event, start)
end

local function drop_totals(entry)
  local events, starts = unpack(entry)
  local unpublished = {{}, {}}
  for i, event in ipairs(events) do
    local start = starts[i]
    if call('ZSCORE', prefix .. 'changed-windows', mark(event, start)) then
      table.insert(unpublished[1], event)
      table.insert(unpublished[2], start)
    else
      drop_cells(event, start)
      call('HDEL', prefix .. 'windows:' .. event, start)
      -- A window dated ahead must not shut out the present.
      if start ~= UNDATED and tonumber(start) < args.totals_before then
        call('ZADD', prefix .. 'watermarks', 'GT', start, event)
      end
      if call('EXISTS', prefix .. 'windows:' .. event) == 0 then forget_event(event) end
    end
  end
  requeue('closed-windows', text(args.totals_before), unpublished)
  call('ZREMRANGEBYRANK', prefix .. 'watermarks', '0', text(-args.watermarks - 1))
  work = work + 10 + 10 * #events
end

--include pool

if expire_pool(args.before) then return 1 end
while work < 20000 do
  local entry, score = take('open-windows', args.before)
  if entry then
    close_windows(entry, score)
  else
    entry = take('closed-windows', args.totals_before)
    if not entry then return 0 end
    drop_totals(entry)
  end
end
return 1
