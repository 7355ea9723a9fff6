local catalogue = require "support.catalogue"
local plan = require "support.plan"
local shell = require "support.shell"
local sim = require "support.sim"

local function expected_groups(words)
  local groups = {}
  for word in words:gmatch "%S+" do
    for instance = 0, tonumber(word:match "%[0%-(%d+)%]" or 0) do
      groups[#groups + 1] = word:gsub("%b[]", instance)
    end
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
      members[j] = ("%s:%s%s"):format(member.pmu, member.code, member.config1 ~= "0x0" and ":" .. member.config1 or "")
    end
    local text = table.concat(members, ",")
    cpu_of[text] = cpu_of[text] or group[1].cpu
    groups[#groups + 1] = cpu_of[text] == group[1].cpu and text or nil
  end
  table.sort(groups)
  return groups
end

describe("lupe opens what perf opens", function()
  local sections = shell.read "tests/fixtures/encodings.txt" .. "\n"
  for machine, imported, lines in sections:gmatch "%[([%w-]+) ?(%a*)%]\n(.-\n)\n" do
    local test = imported ~= "" and catalogue.test(it, pending) or it
    for events, groups in lines:gmatch "(%S[^\n]-) +=> ([^#\n]+)[^\n]*" do
      test(("for %s on %s"):format(events, machine), function()
        local env = imported ~= "" and catalogue.env() or nil
        local run = sim.run(machine, { "stat", "-e", events, "true" }, { env = env })
        assert.equal(0, run.status, run.stderr)
        assert.same(expected_groups(groups), opened_groups(run))
      end)
    end
  end
end)
