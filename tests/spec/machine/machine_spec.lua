local cpu_list = require "lupe.machine.cpu_list"
local fixture = require "support.sim.fixture"
local machines = require "lupe.machine"
local sim = require "support.sim"

local function names(pmus)
  local list = {}
  for i, pmu in ipairs(pmus) do
    list[i] = pmu.name
  end
  return table.concat(list, " ")
end

local function open(name, patch)
  local data = sim.load(name)
  if patch then
    patch(data)
  end
  return machines.open(data)
end

describe("a CPU list", function()
  it("is read in any order, with spaces and repeats", function()
    assert.same({ 0, 1, 2, 5, 8 }, cpu_list.parse " 8,0-2, 5,1\n")
    assert.same({}, cpu_list.parse "")
  end)

  it("names the item that is wrong", function()
    for _, item in ipairs { "3-1", "a", "-1", "1-", "1.5", "0x2", "1-2-3" } do
      local cpus, message = cpu_list.parse("0," .. item)
      assert.is_nil(cpus)
      assert.matches("'" .. item .. "'", message, 1, true)
    end
  end)

  it("is refused past its limit, also when repeats would only waste time", function()
    assert.matches("limit of 65536", select(2, cpu_list.parse "0-4000000000"))
    assert.matches("limit of 65536", select(2, cpu_list.parse(("0-65535,"):rep(1000))))
  end)

  it("is written as the kernel writes it, and read back", function()
    math.randomseed(3)
    for _ = 1, 200 do
      local cpus = {}
      for cpu = 0, 40 do
        cpus[#cpus + 1] = math.random() < 0.5 and cpu or nil
      end
      assert.equal(fixture.list(cpus), cpu_list.format(cpus))
      assert.same(cpus, cpu_list.parse(cpu_list.format(cpus)))
    end
  end)
end)

describe("a machine", function()
  for name, cores in pairs {
    ["alderlake-hybrid"] = "cpu_core cpu_atom",
    ["amd-zen4"] = "cpu",
    ["ampere-altra"] = "armv8_pmuv3_0",
    ["apple-m1"] = "apple_icestorm_pmu apple_firestorm_pmu",
    ["riscv-sbi"] = "cpu",
  } do
    it(("like %s has the core PMUs %s"):format(name, cores), function()
      assert.equal(cores, names(open(name):core_pmus()))
    end)
  end

  it("finds a core PMU of a name that it has never heard", function()
    local machine = open("alderlake-hybrid", function(data)
      data.pmus.tiny, data.pmus.cpu_atom = data.pmus.cpu_atom, nil
    end)
    assert.equal("cpu_core tiny", names(machine:core_pmus()))
  end)

  it("tells its PMUs' kinds apart", function()
    local machine, kinds = open "amd-zen4", {}
    for i, name in ipairs { "cpu", "amd_l3", "power", "msr", "software", "ibs_op" } do
      kinds[i] = machine:pmu(name).kind
    end
    assert.same({ "core", "uncore", "uncore", "software", "software", "other" }, kinds)
    assert.is_nil(machine:pmu "uncore_imc")
  end)

  it("has an id for each kind of Arm core", function()
    local machine = open "apple-m1"
    assert.equal("0x00000000610f0220", machine:cpuid(machine:pmu "apple_icestorm_pmu"))
    assert.equal("0x00000000610f0230", machine:cpuid(machine:pmu "apple_firestorm_pmu"))
  end)

  it("counts its packages, cores and CPUs", function()
    assert.same(
      { packages = 2, dies = 2, cores = 112, cpus = 224, cpus_online = 224 },
      open("sapphirerapids-2s"):size()
    )
  end)

  it("keeps offline CPUs out of its PMUs", function()
    local machine = open("alderlake-hybrid", function(data)
      data.cpus, data.present_cpus = "0,2-3,17,23", "0-23"
    end)
    assert.same({ 0, 2, 3 }, machine:pmu("cpu_core").cpus)
    assert.same({ 17, 23 }, machine:pmu("cpu_atom").cpus)
    assert.same({ 24, 5 }, { machine:size().cpus, machine:size().cpus_online })
  end)

  it("gives an alias with its scale, unit and marks, in any letter case", function()
    local machine = open("tigerlake", function(data)
      data.pmus.power.events["energy-pkg.per-pkg"], data.pmus.power.events["energy-pkg.snapshot"] = "1", "1"
    end)
    local expected = { terms = "event=0x02", scale = 2 ^ -32, unit = "Joules", per_pkg = true, snapshot = true }
    expected.source = "sysfs"
    assert.same(expected, machine:pmu("power"):alias "ENERGY-PKG")
    assert.is_nil(machine:pmu("power"):alias "energy-pkg.unit")
  end)
end)
