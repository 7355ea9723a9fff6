-- Random event lists, planned for each machine. What each name stands for is worked out here from the machine's file.
local fixture = require "support.sim.fixture"
local lupe = require "lupe"
local sim = require "support.sim"

local LISTS = 60
local SOFTWARE = { software = true, msr = true }

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

-- Every spelling that the test may use, with the PMUs that it must reach.
local function spellings_of(machine)
  local cores, families = {}, {}
  local spellings = { { "faults", { "software" } }, { "cs", { "software" } }, { "duration_time", {} } }
  for _, name in ipairs(fixture.pmu_names(machine)) do
    local pmu, family = machine.pmus[name], name:match "^(uncore_.*)_%d+$"
    cores[#cores + 1] = fixture.is_core(machine, name) and name or nil
    local is_new = not family or not families[family]
    if family then
      families[family] = families[family] or {}
      table.insert(families[family], name)
    end
    for _, event in ipairs(is_new and not name:find "_%d*[1-9]%d*$" and sorted_keys(pmu.events or {}) or {}) do
      if not event:find "%." then
        table.insert(spellings, { ("%s/%s/"):format(name, event), { name } })
        spellings[#spellings + 1] = family and { ("%s/%s/"):format(family, event), families[family] } or nil
      end
    end
  end
  for _ = 1, #spellings / 4 do
    table.insert(spellings, { "cycles", cores })
    table.insert(spellings, { "faults", { "software" } })
  end
  return spellings
end

-- Each event gets a name of its own, so that it can be followed through the plan.
local function random_list(spellings)
  local clauses, expected = {}, {}
  for i = 1, math.random(4) do
    local members = {}
    for j = 1, math.random() < 0.4 and 1 or math.random(2, 12) do
      local text, pmus = unpack(spellings[math.random(#spellings)])
      expected[#expected + 1] = { name = "e" .. #expected + 1, pmus = pmus }
      members[j] = ("%sname=e%d/"):format(text:find "/" and text:gsub("/$", ",") or text .. "/", #expected)
    end
    clauses[i] = (#members == 1 and "%s" or math.random() < 0.5 and "{%s}" or "{%s}:W"):format(
      table.concat(members, ",")
    )
  end
  return table.concat(clauses, ","), expected
end

local function check(plan, expected, machine)
  local places = {}
  for _, group in ipairs(plan.groups) do
    local hardware
    for position, event in ipairs(group.events) do
      hardware = hardware or not SOFTWARE[event.pmu] and event.pmu
      assert(SOFTWARE[event.pmu] or event.pmu == hardware, "a group mixes PMUs")
      assert(event.event:find "^e%d+$" or event.event == "slots" and position == 1, "invented " .. event.event)
      if event.config:find "^0x8[0-7]00$" and (machine.pmus[event.pmu].events or {}).slots then
        assert.equal("0x400", group.events[1].config)
      end
      places[event.event] = places[event.event] or {}
      table.insert(places[event.event], { pmu = event.pmu, host = group.pmu })
    end
  end

  assert.equal(#expected, #plan.rows)
  for i, event in ipairs(expected) do
    assert.equal(event.name, plan.rows[i].event)
    local found, hosts = {}, {}
    for _, place in ipairs(places[event.name] or {}) do
      -- A software event has a copy on each kind of core, or stands once.
      local is_copy = SOFTWARE[place.pmu] and #places[event.name] > 1
      assert(not is_copy or fixture.is_core(machine, place.host) and not hosts[place.host], "counted twice")
      found[#found + 1], hosts[place.host] = not (is_copy and found[1]) and place.pmu or nil, true
    end
    local wanted = { unpack(event.pmus) }
    table.sort(found)
    table.sort(wanted)
    assert.same(wanted, found)
  end
end

describe("planning", function()
  for seed, name in ipairs(sim.machines) do
    it("never loses or invents an event, and never mixes PMUs, on " .. name, function()
      local machine, model = sim.load(name), lupe.machine(sim.path(name))
      local spellings = spellings_of(machine)
      math.randomseed(seed)
      for _ = 1, LISTS do
        local events, expected = random_list(spellings)
        local plan = assert(lupe.explain { events = events, machine = model, all_cpus = math.random() < 0.3 })
        local is_sound, problem = pcall(check, plan, expected, machine)
        assert(is_sound, ("%s\nfor %s"):format(type(problem) == "table" and problem.message or problem, events))
      end
    end)
  end
end)
