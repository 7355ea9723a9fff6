local guest = require "support.guest"
local lupe = require "support.lupe"
local plan = require "support.plan"

describe("on a real kernel whose CPUs come and go #guest", function()
  local boot = guest.boot { hybrid = true, icount = true }
  local OFF, ON = "echo 0 >/sys/devices/system/cpu/cpu1/online", "echo 1 >/sys/devices/system/cpu/cpu1/online"
  local LOOP = "work pin 1 loop 10000000"

  local function stat(options, ...)
    local run = boot:json { "stat", options, "sh", "-c", table.concat({ ... }, "; ") }
    boot:add(ON)
    return run
  end

  local lost =
    stat({ "-C", 1, "-e", "instructions:u,{cycles,inst_retired:u},faults" }, LOOP, OFF, "sleep 0.3", ON, LOOP)
  it("a CPU that went offline has lower bounds, since the kernel does not restart its counters", function()
    local result, run = lost()
    assert.equal(0, run.status)
    assert.near(20e6, result.counts[1].value, 1e6)
    for _, row in ipairs(result.counts) do
      assert.is_true(row.status == "partial" or row.value == nil, row.event)
      assert.matches("offline", row.reason)
    end
  end)

  local brief = stat({ "-a", "-e", "instructions:u" }, "sleep 1", OFF, ON, LOOP)
  it("so does the whole system, though the CPU was away only for a moment", function()
    assert.equal("partial", brief().counts[1].status)
  end)

  local each = stat({ "-a", "-A", "-I", 50, "-e", "cpu-clock" }, "sleep 0.2", OFF, "sleep 0.3")
  it("its later intervals have no count, and the other CPU's go on", function()
    local objects = select(2, each()).objects
    assert.equal("counted,counted", plan.column(objects[1], "status"))
    assert.equal("counted,not_counted", plan.column(objects[#objects - 1], "status"))
    assert.matches("offline", objects[#objects - 1].counts[2].reason)
    assert.equal("counted,partial", plan.column(each(), "status"))
  end)

  local task = stat({ "-e", "instructions:u" }, LOOP, OFF, "work loop 10000000", ON, LOOP)
  it("a task is counted wherever it is moved", function()
    assert.equal("counted", task().counts[1].status)
    assert.near(60e6, task().counts[1].value, 1e6)
  end)

  boot:add(OFF)
  local late = stat({ "-a", "-e", "cpu-clock" }, ON)
  it("a CPU that arrives late is named in a warning", function()
    assert.matches("CPU 1 came online", lupe.warnings(late())[1].text)
  end)

  boot:add(OFF)
  local default = boot:json { "stat", "work", "loop", 1000000 }
  local refused = boot:add { "lupe", "stat", "-C", 1, "true" }
  it("with one kind of core offline the default run is clean, and its CPU is refused by name", function()
    assert.equal(("counted"):rep(6, ","), plan.column(default(), "status"))
    assert.same({}, lupe.warnings(default()))
    assert.equal(125, refused().status)
    assert.matches("CPU 1 is offline", refused().stderr)
  end)
end)
