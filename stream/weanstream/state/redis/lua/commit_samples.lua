-- Part of commit.lua: appending to the samples of windows and of network slices.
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

local function save_samples()
  for from = 1, #begun, CHUNK do call('MSET', unpack(begun, from, math.min(from + CHUNK - 1, #begun))) end
end
