---The processor tables in pmu-events/.
local core = require "lupe.core"
local cpuid = require "lupe.tables.cpuid"

local PREFIX = "lupe.pmu-events."

local M = {}

---@class lupe.PmuTable
---@field include? string|(string|lupe.PmuTable)[] what this table adds to: names in pmu-events/shared, or tables
---@field counters? { general: integer, fixed: integer, general_without_smt?: integer }
---@field slots? integer `#slots`, for a kernel that does not report it
---@field events? table<string, string|{ [1]: string, counters: string }>
---@field topdown? table[] the top-down tree: metrics, with their children in the array part
---@field stalls? table[] the tree of stalled cycles, likewise
---@field level_groups? string the vendor's own name for the groups "TopdownL"
---@field metrics? table[]
---@field formulas? table<string, string> for the metrics of included tables

---@class lupe.Processor
---@field name string
---@field cpuids string[] shell patterns for ids without the stepping or revision
---@field pmus table<string, lupe.PmuTable> "core" stands for the core PMU under any name

---@type lupe.Processor[]?
local processors

---@return string[] modules
local function module_names()
  if package.preload["lupe.embedded"] then
    return require("lupe.embedded").names()
  end
  local folder = assert(package.searchpath(PREFIX .. "shared.portable", package.path)):match "^(.*)/shared/"
  local names = {}
  for i, file in ipairs(assert(core.list_dir(folder))) do
    names[i] = file:find "%.lua$" and PREFIX .. file:sub(1, -5) or ""
  end
  return names
end

---@return lupe.Processor[]
function M.processors()
  if not processors then
    processors = {}
    for _, name in ipairs(module_names()) do
      if name:find "^lupe%.pmu%-events%.[^.]+$" then
        table.insert(processors, (require(name)))
      end
    end
  end
  return processors
end

---A metric by name, new if need be: a table adds to what it includes, field by field.
---@param model lupe.BundledModel
---@param family string
---@param name string
---@return lupe.Metric
local function metric_called(model, family, name)
  local key = family .. "/" .. name
  if not model.metrics_by_key[key] then
    model.metrics_by_key[key] = { name = name, expr = "", source = "table", family = family, groups = {} }
    table.insert(model.metric_list, model.metrics_by_key[key])
  end
  return model.metrics_by_key[key]
end

---@param model lupe.BundledModel
---@param family string
---@param part lupe.PmuTable
---@param kind "topdown"|"stalls"|"metrics"
---@param parent? lupe.Metric
---@param nodes? table[]
local function add_metrics(model, family, part, kind, parent, nodes)
  for _, node in ipairs(nodes or part[kind] or {}) do
    local metric = metric_called(model, family, node.name)
    if kind ~= "metrics" then
      local level = parent and parent.level + 1 or 1
      ---@cast kind "topdown"|"stalls"
      metric.breakdown, metric.parent, metric.level = kind, parent and parent.name, level
      metric.scale, metric.unit, metric.groups = 100, "%", { kind == "topdown" and "TopdownL" .. level or "Stalls" }
      metric.groups[#metric.groups + 1] = part.level_groups and part.level_groups .. level
      metric.groups[#metric.groups + 1] = parent and parent.name .. "_group"
    end
    for key, value in pairs(node) do
      metric[key] = type(key) == "string" and value or nil
    end
    add_metrics(model, family, part, kind, metric, node)
  end
end

---@param model lupe.BundledModel
---@param family string
---@param part lupe.PmuTable
local function add(model, family, part)
  local includes = part.include
  for _, included in ipairs(type(includes) == "table" and includes or { includes }) do
    add(model, family, type(included) == "table" and included or require(PREFIX .. "shared." .. included))
  end
  for name, event in pairs(part.events or {}) do
    local key, fields = name:lower(), type(event) == "table" and event or { event }
    model.named[key] = model.named[key] or {}
    model.named[key][family] = { name = name, family = family, terms = fields[1], counters = fields.counters }
  end
  for _, kind in ipairs { "topdown", "stalls", "metrics" } do
    add_metrics(model, family, part, kind)
  end
  for name, formula in pairs(part.formulas or {}) do
    metric_called(model, family, name).expr = formula
  end
  model.counter_counts[family] = part.counters or model.counter_counts[family]
  model.slots = part.slots or model.slots
end

---@class lupe.BundledModel: lupe.Model
---@field named table<string, table<string, lupe.TableEvent>> by name in lower case, and family
---@field metric_list lupe.Metric[]
---@field metrics_by_key table<string, lupe.Metric>
---@field counter_counts table<string, table>
local Model = { source = "table" }
Model.__index = Model

---@param map table<string, any>
---@return string[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    table.insert(keys, key)
  end
  table.sort(keys)
  return keys
end

function Model:event(name)
  local events = {}
  for i, family in ipairs(sorted_keys(self.named[name] or {})) do
    events[i] = self.named[name][family]
  end
  return events
end

function Model:events()
  local events = {}
  for _, name in ipairs(sorted_keys(self.named)) do
    for _, event in ipairs(self:event(name)) do
      table.insert(events, event)
    end
  end
  return events
end

function Model:metrics()
  return self.metric_list
end

function Model:counters()
  return self.counter_counts
end

---@param processor { name: string?, pmus: table<string, lupe.PmuTable> }
---@return lupe.BundledModel
function M.model_of(processor)
  local model = { name = processor.name, named = {}, metric_list = {}, metrics_by_key = {}, counter_counts = {} }
  -- Large cores come first in every report.
  add(model, "cpu_core", processor.pmus.cpu_core or {})
  for _, family in ipairs(sorted_keys(processor.pmus)) do
    add(model, family, family ~= "cpu_core" and processor.pmus[family] or {})
  end
  return setmetatable(model, Model)
end

---@param id string
---@return lupe.BundledModel?
function M.find(id)
  local model = cpuid.model(id)
  for _, processor in ipairs(M.processors()) do
    for _, pattern in ipairs(processor.cpuids) do
      if core.glob_match(pattern, model) then
        return M.model_of(processor)
      end
    end
  end
end

---Level 1 for an Intel core that no table knows, from the events that the kernel advertises.
---@return lupe.BundledModel
function M.advertised()
  return M.model_of { pmus = { core = { include = "intel-advertised" } } }
end

---The metrics that are written in generic events, for any machine.
---@return lupe.BundledModel
function M.portable()
  local model = M.model_of { pmus = { core = { include = "portable" } } }
  for _, metric in ipairs(model.metric_list) do
    metric.portable = true
  end
  return model
end

return M
