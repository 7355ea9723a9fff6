---Computes a formula from counts. The answer is a finite number, or nil and the reason.

local DIVISION_BY_ZERO = "division by zero"

---@param condition boolean
---@return integer
local function truth(condition)
  return condition and 1 or 0
end

---@param x number
---@return number
local function truncate(x)
  return (math.modf(x))
end

---@type table<string, fun(a: number, b: number): number?>
local OPERATORS = {
  ["+"] = function(a, b)
    return a + b
  end,
  ["-"] = function(a, b)
    return a - b
  end,
  ["*"] = function(a, b)
    return a * b
  end,
  ["/"] = function(a, b)
    return b ~= 0 and a / b or nil
  end,
  ["%"] = function(a, b)
    return truncate(b) ~= 0 and math.fmod(truncate(a), truncate(b)) or nil
  end,
  ["<"] = function(a, b)
    return truth(a < b)
  end,
  [">"] = function(a, b)
    return truth(a > b)
  end,
  ["&"] = function(a, b)
    return truth(a ~= 0 and b ~= 0)
  end,
  ["|"] = function(a, b)
    return truth(a ~= 0 or b ~= 0)
  end,
  ["^"] = function(a, b)
    return truth((a ~= 0) ~= (b ~= 0))
  end,
  neg = function(a)
    return -a
  end,
  d_ratio = function(a, b)
    return b ~= 0 and a / b or 0
  end,
  min = math.min,
  max = math.max,
}

---@alias lupe.Input fun(event: string): number?, string?

---@param node lupe.Formula
---@param input lupe.Input
---@param known table<lupe.Node, number|string> Values and reasons so far: formulas share their parts.
---@return number|string value_or_reason
local function compute(node, input, known)
  if type(node) == "number" then
    return node
  elseif known[node] then
    return known[node]
  end
  local operator, result = node[1], nil
  if operator == "event" then
    local count, reason = input(node[2])
    result = count or reason or (node[2] .. " was not counted")
  elseif operator == "unknown" then
    result = node[2]
  elseif operator == "if" then
    result = compute(node[2], input, known)
    if type(result) == "number" then
      result = compute(node[result ~= 0 and 3 or 4], input, known)
    end
  else
    local apply = OPERATORS[operator] or error(("cannot evaluate '%s' outside a metric"):format(operator))
    local a, b = compute(node[2], input, known), compute(node[3] or 0, input, known)
    if type(a) == "number" and type(b) == "number" then
      result = apply(a, b) or DIVISION_BY_ZERO
    elseif operator == "&" and (a == 0 or b == 0) then
      result = 0
    else
      result = type(a) == "string" and a or b
    end
  end
  if type(result) == "number" and result - result ~= 0 then
    result = "the result is not a finite number"
  end
  known[node] = result
  return result
end

---@param formula lupe.Formula
---@param input lupe.Input
---@return number? value
---@return string? reason
return function(formula, input)
  local result = compute(formula, input, {})
  if type(result) == "string" then
    return nil, result
  end
  return result == 0 and 0 or result -- Never -0.
end
