local guest = require "support.guest"
local lupe = require "support.lupe"
local plan = require "support.plan"

describe("on a real kernel with two kinds of core #guest", function()
  local boot = guest.boot { hybrid = true, icount = true }
  local WORK = { "work", "pin", 0, "loop", 10000000, "pin", 1, "loop", 30000000 }

  local both = boot:json { "stat", "-e", "instructions:u", WORK }
  it("20M instructions on one and 60M on the other read 80M", function()
    local row = both().counts[1]
    assert.near(80e6, row.value, 0.01 * 80e6)
    assert.same({ "counted", 2 }, { row.status, #row.parts })
    assert.same({}, lupe.warnings(both()))
  end)

  local running = boot:json { "stat", "-I", 10, "-e", "instructions:u,cycles", WORK, "pin", 0, "loop", 160000000 }
  it("reads taken while the task runs raise no false alarm", function()
    local objects, sum = select(2, running()).objects, 0
    assert.is_true(#objects > 8)
    for _, object in ipairs(objects) do
      assert.equal("counted,counted", plan.column(object, "status"))
      assert.same({}, lupe.warnings(object))
      sum = sum + (object.kind == "interval" and object.counts[1].value or 0)
    end
    assert.near(400e6, sum, 0.01 * 400e6)
  end)

  local one = boot:json { "stat", "-e", "armv8_cortex_a57/instructions/u", WORK }
  it("a count on one kind is raw and partial", function()
    assert.near(60e6, one().counts[1].value, 0.01 * 60e6)
    assert.equal("partial", one().counts[1].status)
  end)

  local grouped = boot:json { "stat", "-e", "{instructions:u,faults},faults", WORK, "touch", 1000 }
  it("a software event in a group is counted once", function()
    assert.equal("counted,counted,counted", plan.column(grouped(), "status"))
    assert.equal(grouped().counts[3].value, grouped().counts[2].value)
  end)

  local legacy = boot:json { "stat", "--names", "legacy", "-e", "instructions:u", WORK }
  it("legacy events reach both kinds", function()
    assert.near(80e6, legacy().counts[1].value, 0.01 * 80e6)
  end)

  local multiplexed = boot:json {
    "stat",
    "-e",
    ("instructions:u"):rep(12, ","),
    { "work", "pin", 0, "loop", 100000000, "pin", 1, "loop", 100000000 },
  }
  it("multiplexed events are scaled once", function()
    assert.equal(("estimated"):rep(12, ","), plan.column(multiplexed(), "status"))
    for _, row in ipairs(multiplexed().counts) do
      assert.near(4e8, row.value, 0.02 * 4e8)
    end
  end)

  local default = boot:json { "stat", WORK }
  it("the default run is clean", function()
    assert.equal(("counted"):rep(6, ","), plan.column(default(), "status"))
    assert.same({}, lupe.warnings(default()))
  end)

  local system = boot:json { "stat", "-a", "-e", "instructions:u", WORK }
  it("each CPU is counted by its own PMU", function()
    assert.equal("counted", system().counts[1].status)
    assert.near(80e6, system().counts[1].value, 0.02 * 80e6)
  end)
end)
