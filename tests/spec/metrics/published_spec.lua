-- Counts from real processors go in through the simulated kernel, and the values printed beside them must come out.
local catalogue = require "support.catalogue"
local lupe = require "support.lupe"
local published = require "support.published"
local shell = require "support.shell"
local sim = require "support.sim"

local with_catalogue = catalogue.test(it, pending)

local function check(run, env)
  local names = {}
  for name in pairs(run.printed) do
    table.insert(names, name)
  end
  table.sort(names)
  local args = { "stat", run.system_wide and "-a" or {}, "-M", table.concat(names, ","), lupe.work, "spin", 40 }
  local result = sim.json(run.machine, shell.argv(unpack(args)), published.options(run, env))
  local checked, tolerance = 0, 0.5 * 10 ^ -(run.decimals or 1) + 0.001
  for _, metric in ipairs(result.metrics) do
    if metric.pmu == run.pmu then
      -- The clock is the one thing that is not simulated.
      local stretch = run.counts.duration_time and result.elapsed_s / run.counts.duration_time or 1
      assert.near(run.printed[metric.name], assert(metric.value, metric.reason) * stretch, tolerance, metric.name)
      checked = checked + 1
    end
  end
  assert.equal(#names, checked)
end

describe("published values", function()
  for _, run in ipairs(published.runs) do
    local title = ("of %s come out"):format(run.name)
    if not run.imported then
      it(title .. " with nothing imported", function()
        check(run)
      end)
    end
    with_catalogue(title .. " after an import", function()
      check(run, (catalogue.env()))
    end)
  end

  it("of DRAM_BW_Use on Skylake come out, system-wide without -a", function()
    local counts =
      { { pmu = "uncore_arb", config = 0x184, count = 2806 }, { pmu = "uncore_arb", config = 0x181, count = 10001820 } }
    local result, run = sim.json(
      "skylake-client",
      { "stat", "-M", "DRAM_BW_Use", "--", "sleep", "0.05" },
      { counts = counts }
    )
    assert.equal("system", result.scope)
    assert.same({ "uncore_arb@0{0x181,0x184}" }, require("support.plan").opened(run))
    assert.near(0.63, lupe.metric(result, "DRAM_BW_Use").value * result.elapsed_s / 1.016875686, 0.005)
  end)
end)
