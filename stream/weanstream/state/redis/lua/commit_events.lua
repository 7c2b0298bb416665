-- Part of commit.lua: each event's trending score and network.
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
    local start, seen, first, last = unpack(slice)
    if tonumber(start) > newest - args.reach then
      local after = (network.slices[start] or 0) + seen
      network.slices[start] = after
      local block = sample(slice_key(event, start), SLICES:sub(first, last), after - seen, after, SLICE_SIZE)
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
