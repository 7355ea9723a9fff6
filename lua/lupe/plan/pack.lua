---Packs the sets of events that metrics need into as few groups as fit.

---@class lupe.Bin
---@field texts string[]
---@field has table<string, true>

---@param bin lupe.Bin
---@param texts string[]
---@return string[] union
local function joined(bin, texts)
  local union = { unpack(bin.texts) }
  for _, text in ipairs(texts) do
    union[#union + 1] = not bin.has[text] and text or nil
  end
  return union
end

---@param sets string[][]
---@param fits fun(texts: string[]): boolean
---@return lupe.Bin[] bins
---@return lupe.Bin[] bin_of_set
return function(sets, fits)
  local order = {}
  for i = 1, #sets do
    order[i] = i
  end
  table.sort(order, function(a, b)
    return #sets[a] > #sets[b] or #sets[a] == #sets[b] and a < b
  end)
  local bins, bin_of_set = {}, {}
  for _, i in ipairs(order) do
    local best, best_union
    for _, bin in ipairs(bins) do
      local union = joined(bin, sets[i])
      local growth = #union - #bin.texts
      if (not best or growth < #best_union - #best.texts) and (growth == 0 or fits(union)) then
        best, best_union = bin, union
      end
    end
    if not best then
      best, best_union = { has = {} }, sets[i]
      bins[#bins + 1] = best
    end
    best.texts, bin_of_set[i] = best_union, best
    for _, text in ipairs(best_union) do
      best.has[text] = true
    end
  end
  return bins, bin_of_set
end
