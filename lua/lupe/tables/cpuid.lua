---Compares processor ids, as perf spells them.
local core = require "lupe.core"

local M = {}

local VARIANT, REVISION = 0x00f00000, 0x0000000f

---@param id string
---@return integer? midr the low half of an Arm MIDR_EL1
local function midr_of(id)
  local digits = id:match "^0[xX]0*(%x%x%x%x%x%x%x%x)$"
  return digits and bit.tobit(tonumber(digits, 16))
end

---An id without the stepping or revision: "GenuineIntel-6-8C", "0x410fd490".
---@param id string
---@return string
function M.model(id)
  local midr = midr_of(id)
  if midr then
    return "0x" .. bit.tohex(bit.band(midr, bit.bnot(VARIANT + REVISION)))
  end
  local family, model = id:match "^(%a+%-%d+%-)0*(%x+)"
  return family and family .. model:upper() or id
end

---Whether an id is one that a row of the catalogue's map names.
---@param pattern string a MIDR, which also takes in later revisions, or a regular expression
---@param id string
---@return boolean
function M.matches(pattern, id)
  local wanted, midr = midr_of(pattern), midr_of(id)
  if wanted and midr then
    local age = VARIANT + REVISION
    return M.model(pattern) == M.model(id) and bit.band(midr, age) >= bit.band(wanted, age)
  end
  -- Compiling a regular expression is slow, and most rows are another vendor's.
  local prefix = not pattern:gsub("%b()", ""):find "|" and pattern:match "^([%w-]*)[%w-]" or ""
  if id:sub(1, #prefix) ~= prefix then
    return false
  end
  local _, hyphens = pattern:gsub("%b[]", ""):gsub("%-", "")
  local is_x86 = id:find "^%a+%-%d+%-%x+"
  return core.regex_match(pattern, is_x86 and hyphens < 3 and M.model(id) or id) or false
end

return M
