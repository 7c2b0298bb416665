#!lua flags=no-cluster,allow-oom
-- Takes format 1 a bounded step towards format 2, and returns 1 while there is more to do. What is
-- left to do is itself in Redis, so any worker can go on after another was killed.
local function key(name) return prefix .. name end

local function rename(old, new)
  if call('EXISTS', key(old)) == 1 then call('RENAME', key(old), key(new)) end
end

-- Every script of format 1 begins from one of these keys, so from now on none can write.
local function fence()
  call('SET', key('layout'), args.during)
  for old, new in pairs({
    arrivals = 'migrating:starts', ['due-windows'] = 'changed-windows', ['due-letters'] = 'outbox',
    ['due-refreshes'] = 'migrating:refreshes', heat = 'migrating:events', alerts = 'alert-states', turns = 'locks',
  }) do rename(old, new) end
  call('UNLINK', key('seen'), key('expired-ids'), key('refreshing'))
  -- These two would be made again. As strings, they stop the worker that tries.
  call('MSET', key('alerts'), 'moved in format 2', key('turns'), 'moved in format 2')
end

local function move_splits(event, arrival)
  local held, cells, sums, counts = call('HGETALL', key('facets:' .. event)), {}, {}, {}
  if #held == 0 then return end
  for i = 1, #held, 2 do
    local name, totals = held[i], totals_at(held[i + 1], 1)
    local dimension, value = name:match('^([^:]*):(.*)')
    cells[name] = totals
    push(sums, name, cmsgpack.pack(totals))
    if value ~= OTHER then counts[dimension] = (counts[dimension] or 0) + 1 end
  end
  for dimension, count in pairs(counts) do push(sums, dimension, cmsgpack.pack(count)) end
  each('HSET', 'splits:' .. event, sums)
  call('HSET', key('cells:' .. event), UNDATED, cmsgpack.pack(cells))
  call('ZADD', key('closed-windows'), arrival, cmsgpack.pack({{event}, {UNDATED}}))
  call('UNLINK', key('facets:' .. event))
end

local function move_event(event, trending, arrival)
  call('ZADD', key('trending'), trending, event)
  call('ZADD', key('names'), '0', event)
  local newest = call('HGET', key('newest'), event)
  if not newest then return end
  call('HSET', key('newest'), event, text(tonumber(newest)))
  local function count(name) return tonumber(call('HGET', key(name), event)) or 0 end
  local network = {slices = {}, grown = count('grown'), extended = count('extended'), room = 0, arrival = arrival}
  local held = call('HGETALL', key('slices:' .. event))
  for i = 1, #held, 2 do network.slices[held[i]] = tonumber(held[i + 1]) end
  call('HSET', key('networks'), event, cmsgpack.pack(network))
  call('UNLINK', key('slices:' .. event), key('added:' .. event))
  if call('ZSCORE', key('migrating:refreshes'), event) then
    call('ZADD', key('refresh-queue'), text((LANES - 1) * LANE_WIDTH), event)
  end
end

-- Part of one window of time. Starts are taken from the oldest arrival on.
local function move_start(start, arrival)
  -- The window that is still running must outlast its end, as new ones do.
  arrival = math.max(arrival, math.min(start + args.window, args.newest + args.window))
  local events = call('LPOP', key('events:' .. start), '500')
  if events then
    local starts, lasts = {}, {}
    for i, event in ipairs(events) do
      starts[i], lasts[i] = start, 0
      if not call('ZSCORE', key('trending'), event) then
        move_splits(event, text(arrival))
        move_event(event, call('ZSCORE', key('migrating:events'), event) or '0', arrival)
        local state = call('HGET', key('alert-states'), event)
        if state and not state:find('"firing":{}', 1, true) then call('SADD', key('firing'), event) end
      end
    end
    local records = {}
    for i, network in ipairs(read_networks(events)) do
      if network.arrival then
        network.arrival = math.max(network.arrival, arrival)
        push(records, events[i], cmsgpack.pack(network))
      end
    end
    each('HSET', 'networks', records)
    call('ZADD', key('open-windows'), text(arrival), cmsgpack.pack({events, starts, lasts, {}}))
    return 20 * #events
  end
  local ids = call('LPOP', key('ids:' .. start), text(CHUNK))
  if ids then
    local fields = {}
    for _, id in ipairs(ids) do push(fields, id, EVERY_EVENT) end
    each('HSET', 'counted', fields)
    -- A moment after their windows, so that none is ever open without its ids.
    call('ZADD', key('open-windows'), text(arrival + 0.5), cmsgpack.pack({{EVERY_EVENT}, {start}, {#ids}, ids}))
    return 10 + #ids
  end
  call('ZREM', key('migrating:starts'), start)
  return 10
end

local stored = call('GET', key('layout'))
if stored == args.before and stored ~= args.during then
  fence()
elseif stored ~= args.during then
  return 0
end
args.newest = tonumber(call('ZRANGE', key('migrating:starts'), '-1', '-1', 'WITHSCORES')[2])
local work = 0
while work < args.work do
  local start, arrival = unpack(call('ZRANGE', key('migrating:starts'), '0', '0', 'WITHSCORES'))
  if not start then
    call('UNLINK', key('migrating:events'), key('migrating:refreshes'), key('grown'), key('extended'))
    call('SET', key('layout'), args.after)
    return 0
  end
  work = work + move_start(start, tonumber(arrival))
end
return 1
