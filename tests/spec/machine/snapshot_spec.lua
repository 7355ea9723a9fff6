local dkjson = require "dkjson"
local lupe = require "support.lupe"
local plan = require "support.plan"
local shell = require "support.shell"
local sim = require "support.sim"

local SAMPLE = "tests/fixtures/snapshot-v1.json"

local function snapshot(args, options)
  local run = lupe.run({ "machine", args }, options)
  assert.equal(0, run.status, run.stderr)
  return lupe.decode(run.stdout)
end

local function saved(text)
  return shell.write(shell.scratch() .. "/machine.json", text)
end

describe("lupe machine", function()
  for _, name in ipairs(sim.machines) do
    it("finds in sysfs all that describes " .. name, function()
      local expected, found = sim.load(name), snapshot({}, { env = sim.env(name) })
      assert.same({ 1, expected.cpuid, expected.cpus }, { found.version, found.cpuid, found.cpus })
      for pmu_name, pmu in pairs(expected.pmus) do
        for _, key in ipairs { "type", "cpus", "cpumask", "associated_cpus" } do
          assert.equal(pmu[key], found.pmus[pmu_name][key])
        end
        for _, key in ipairs { "format", "events", "caps" } do
          assert.same(pmu[key] or {}, found.pmus[pmu_name][key])
        end
      end
      for _, key in ipairs { "packages", "cores", "threads", "smt_on" } do
        assert.equal(expected.topology[key], found.topology[key], key)
      end
      for i, place in ipairs(expected.topology.cpu) do
        local own = found.topology.cpu[i]
        assert.same({ place.cpu, place.package, place.core }, { own.cpu, own.package, own.core })
      end
    end)
  end

  it("shows which CPUs are offline", function()
    local found = snapshot({}, { env = sim.env("tigerlake", { offline = "1,4-5" }) })
    assert.same({ "0,2-3,6-7", "0-7", 5 }, { found.cpus, found.present_cpus, #found.topology.cpu })
  end)

  it("reads each kind of Arm core's id from sysfs", function()
    local found = snapshot({}, { env = { LUPE_SYSFS = sim.env("apple-m1").LUPE_SYSFS } })
    assert.same(sim.load("apple-m1").cpuid_by_cpus, found.cpuid_by_cpus)
  end)

  it("leaves out a cache whose level makes no sense", function()
    local sysfs = shell.scratch() .. "/sys"
    shell.output { "cp", "-a", sim.env("tigerlake").LUPE_SYSFS, sysfs }
    shell.write(sysfs .. "/devices/system/cpu/cpu0/cache/index1/level", "1111111111\n")
    assert.equal(3, #snapshot({}, { env = { LUPE_SYSFS = sysfs } }).topology.cpu[1].caches)
  end)

  it("gives an x86 processor the id that /proc/cpuinfo spells out", function()
    local info = shell.read "/proc/cpuinfo"
    local vendor, family, model = info:match "vendor_id%s*: (%a+)\ncpu family%s*: (%d+)\nmodel%s*: (%d+)"
    if not vendor then
      return pending "this is no x86 processor"
    end
    local expected = ("%s-%d-%X-"):format(vendor, family, model)
    assert.equal(expected, snapshot({}).cpuid:sub(1, #expected))
  end)

  it("needs no privilege, and what it writes can be read back", function()
    local run = lupe.run({ "machine" }, { user = true })
    assert.same(lupe.decode(run.stdout), snapshot { "--machine", saved(run.stdout) })
  end)
end)

describe("a snapshot", function()
  local text = shell.read(SAMPLE)

  local function groups(path)
    return plan.groups(lupe.json { "explain", "--machine", path, "-e", "cycles,read" })
  end

  it("of version 1 is read with nothing lost", function()
    assert.same(lupe.decode(text), snapshot { "--machine", SAMPLE })
    assert.same({ "armv8_cortex_a53{0x11}", "armv8_cortex_a57{0x11}", "imx8_ddr0{0x35}" }, groups(SAMPLE))
  end)

  it("is the same after Windows has saved it", function()
    assert.same(groups(SAMPLE), groups(saved("\239\187\191" .. text:gsub("\n", "\r\n"))))
  end)

  local function changed(change)
    local data = lupe.decode(text)
    change(data, data.pmus.imx8_ddr0)
    return dkjson.encode(data)
  end

  for expected, damaged in pairs {
    ["upgrade lupe"] = text:gsub('"version": 1', '"version": 2'),
    ["on line 22"] = text:sub(1, text:find '"pmus"'),
    ["should be an object"] = "[1]",
    ["'cpus' is missing"] = '{"schema": 1, "kind": "total"}',
    ["in 'pmus.imx8_ddr0.cpumask', 'all'"] = text:gsub('"cpumask": "0"', '"cpumask": "all"'),
    ["'pmus.imx8_ddr0.type' should be a whole number"] = text:gsub('"type": 10', '"type": 1.5'),
    ["limit of 65536 CPUs"] = text:gsub('"0,2"', '"0-4000000000"'),
    ["'topology.cpu.1.core' is missing"] = changed(function(data)
      data.topology.cpu[1].core = nil
    end),
    ["'pmus.imx8_ddr0.events.read' should be a string"] = changed(function(_, pmu)
      pmu.events.read = 53
    end),
  } do
    it("that is damaged is refused with " .. expected, function()
      local path = saved(damaged)
      local run = lupe.run { "explain", "--machine", path }
      assert.equal(125, run.status)
      assert.matches(expected, run.stderr, 1, true)
      assert.matches(path, run.stderr, 1, true)
    end)
  end
end)
