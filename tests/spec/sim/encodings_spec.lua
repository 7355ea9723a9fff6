-- The groups that perf 6.12 opens for an event list, as [pmu, config, config1] with the leader first.
local lupe = require "support.lupe"
local plan = require "support.plan"
local shell = require "support.shell"
local sim = require "support.sim"

local ROWS = lupe.decode(shell.read "tests/fixtures/perf-encodings.json")

local function expected_groups(row)
  local groups = {}
  for i, group in ipairs(row.groups) do
    local members = {}
    for j, member in ipairs(group) do
      members[j] = table.concat(member, ":")
    end
    groups[i] = table.concat(members, " ")
  end
  table.sort(groups)
  return groups
end

-- A group that is open on several CPUs is listed once.
local function opened_groups(run)
  local groups, cpu_of = {}, {}
  for _, group in ipairs(plan.final_groups(run)) do
    local members = {}
    for j, member in ipairs(group) do
      members[j] = table.concat({ member.pmu, member.code, member.config1 }, ":")
    end
    local text = table.concat(members, " ")
    cpu_of[text] = cpu_of[text] or group[1].cpu
    groups[#groups + 1] = cpu_of[text] == group[1].cpu and text or nil
  end
  table.sort(groups)
  return groups
end

describe("lupe opens what perf opens", function()
  for _, row in ipairs(ROWS) do
    if not row.needs_catalogue then
      it(("for %s on %s"):format(row.events, row.machine), function()
        local run = sim.run(row.machine, { "stat", "-e", row.events, "true" })
        assert.equal(0, run.status, run.stderr)
        assert.same(expected_groups(row), opened_groups(run))
      end)
    end
  end
end)
