#!lua flags=no-cluster
-- Applies one batch. Lua cannot roll back, so every refusal comes before the first write.
-- ARGV holds from 3 on: the windows' values, the splits' totals, the samples' blocks, the slices'
-- blocks, and entries for `open-windows`, with the ids that some windows gain.
local WINDOWS, SPLITS, SAMPLES, SLICES = unpack(ARGV, 3, 6)
local ENTRIES = 6
local events, starts = repeated(args.windows[1], args.windows[2]), args.windows[3]
local stored = stored_windows(events, starts)
local entries, counted = {}, {}
for i = ENTRIES + 1, #ARGV do entries[i - ENTRIES] = cmsgpack.unpack(ARGV[i]) end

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
    call('ZADD', prefix .. 'open-windows', text(args.latest), ARGV[ENTRIES + number])
  end
end

--include commit_samples
--include commit_totals
--include commit_events
--include pool

if stale() then return 0 end
local closed = closed_windows()
if #closed > 0 then return cmsgpack.pack({closed, {}}) end
for _, move in ipairs(args.moves) do call('HSET', prefix .. 'positions', move[1], move[3]) end
record_ids()
add_windows(stored)
add_splits()
add_trending(unpack(args.trending))
local sizes = add_networks(unpack(args.networks))
save_samples()
if args.pool ~= '' then add_to_pool(args.pool) end
return cmsgpack.pack({{}, sizes})
