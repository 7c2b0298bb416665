-- Part of commit.lua: adding to windows and to the cells that split them.
local function add(sums, more)
  for i = 1, WIDTH do sums[i] = sums[i] + more[i] end
  return sums
end

local function add_windows(stored)
  local firsts, lasts = unpack(args.windows, 4)
  local due, marks, size = text(args.publish_at), {}, TOTALS_BYTES + 8
  for event, first, last in runs(events) do
    local fields = {}
    for i = first, last do
      local window, before = WINDOWS:sub((i - 1) * size + 1, i * size), 0
      if stored[i] then
        local held, earlier = totals_at(stored[i], 1), arrival_of(stored[i])
        local arrival = earlier and struct.pack('<d', math.max(earlier, arrival_of(window))) or ''
        window = struct.pack(TOTALS, unpack(add(totals_at(window, 1), held))) .. arrival
        before = held[1] - held[2]
      end
      local posts, spam = struct.unpack('<dd', window)
      local block = SAMPLES:sub(firsts[i], lasts[i])
      sample(prefix .. 'samples:' .. starts[i] .. ':' .. event, block, before, posts - spam, SAMPLE_SIZE)
      push(fields, starts[i], window)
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
      local window, totals = cells[starts[i]] or {}, totals_at(SPLITS, i)
      sums[name] = sums[name] and add(sums[name], totals) or {unpack(totals)}
      window[name] = window[name] and add(window[name], totals) or totals
      cells[starts[i]] = window
    end
    save_cells()
    save_sums()
  end
end
