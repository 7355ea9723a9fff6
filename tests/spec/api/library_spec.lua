local lupe = require "support.lupe"
local shell = require "support.shell"
local sim = require "support.sim"
local stat = require "support.stat"

local at_level_2 = stat.at_level_2(it, pending)

-- `touch(n)` takes exactly n page faults in user space, and `work` is the workload's path.
local PRELUDE = ([[
  local ffi = require "ffi"
  ffi.cdef "char *mmap(void *, size_t, int, int, int, long); int madvise(void *, size_t, int); int getpagesize(void);"
  local function touch(pages)
    local size = ffi.C.getpagesize()
    local memory = ffi.C.mmap(nil, pages * size, 3, 0x22, -1, 0)
    ffi.C.madvise(memory, pages * size, 15) -- no huge pages
    for i = 0, pages - 1 do memory[i * size] = 1 end
  end
  local work = %q
]]):format(lupe.work)

-- What the code returns.
local function values(code, options, machine)
  local args = lupe.eval_args(PRELUDE .. "print(lupe.json.encode { (function() " .. code .. " end)() })")
  local run = machine and sim.run(machine, args, options) or lupe.run(args, options)
  assert.equal(0, run.status, run.stderr)
  return lupe.decode(run.stdout), run
end

describe("lupe.stat", function()
  it("gives a command's counts and its status", function()
    local found = values [[
      local result = lupe.stat { events = "page-faults", command = { work, "touch", 5000, "exit", 3 } }
      return result:value "page-faults", result.exit_status, lupe.format(result, "text") == tostring(result)
    ]]
    assert.near(5100, found[1], 100)
    assert.same({ 3, true }, { found[2], found[3] })
  end)

  it("ends the run and its command when the callback for intervals says so", function()
    local found = values [[
      local seen = 0
      local result = lupe.stat { events = "task-clock", command = { work, "sleep", 600000 }, interval_ms = 10,
        on_interval = function() seen = seen + 1; return seen < 3 end }
      return seen, result.kind, result.exit_status
    ]]
    assert.same({ 3, "total", 0 }, found)
  end)

  it("gives nil and the reason for a count that it lacks, and raises for one not asked for", function()
    local code = [[
      local result = lupe.stat { events = "cycles,faults", command = { "true" } }
      local value, reason = result:value "cycles"
      return value == nil, reason, (pcall(result.value, result, "branches"))
    ]]
    local found = values(code, { counts = { { event = "cycles", errno = "ENOENT" } } }, "skylake-client")
    assert.same({ true, "string", false }, { found[1], type(found[2]), found[3] })
  end)

  it("returns a refusal by the system, with the errno's name", function()
    local found = values [[
      local result, message, errno = lupe.stat { command = { "/no/such/program" } }
      return result == nil, errno, message
    ]]
    assert.same({ true, "ENOENT" }, { found[1], found[2] })
    assert.matches("/no/such/program", found[3])
  end)

  it("takes a policy for one measurement, which leaves the others alone", function()
    local found = values [[
      local own = lupe.stat { command = { "true" }, policy = { defaults = function() return { "major-faults" } end } }
      return #own.counts, own.counts[1].event, lupe.stat { command = { "true" } }.counts[1].event
    ]]
    assert.same({ 1, "major-faults", "task-clock" }, found)
  end)
end)

describe("lupe.measure and lupe.open", function()
  at_level_2("count the calling thread, also for an ordinary user", function()
    for _, user in ipairs { false, true } do
      local found = values('return lupe.measure("page-faults", touch, 3000):value "page-faults"', { user = user })
      assert.near(3030, found[1], 30)
    end
  end)

  it("count only between start and stop, and give each interval its own", function()
    local found = values [[
      local session = assert(lupe.open { events = "page-faults" })
      touch(500)
      session:start(); touch(1000); session:stop()
      local first = session:interval():value "page-faults"
      touch(500)
      session:start(); touch(2000); session:stop()
      return first, session:interval():value "page-faults", session:read():value "page-faults"
    ]]
    assert.near(1030, found[1], 30)
    assert.near(2030, found[2], 30)
    assert.equal(found[1] + found[2], found[3])
  end)

  it("count another process", function()
    local job = shell.start { lupe.work, "wait", "touch", 4000 }
    finally(function()
      job:kill()
    end)
    local found = values(([[
      local pid = %d
      local session = assert(lupe.open { events = "page-faults", pids = { pid } }):start()
      os.execute("kill -USR1 " .. pid)
      for _ = 1, 1000 do
        if session:read():value "page-faults" >= 4000 then break end
        lupe.sleep(0.01)
      end
      return session:read():value "page-faults"
    ]]):format(job:await "ready (%d+)"))
    assert.near(4020, found[1], 20)
  end)
end)

describe("lupe.counter", function()
  at_level_2("gives raw counts in the order asked, also for an ordinary user", function()
    local code = [[
      local counter = assert(lupe.counter "major-faults,minor-faults")
      touch(100)
      local major, minor = counter:read()
      touch(2000)
      local major_after, minor_after = counter:read()
      return major_after - major, minor_after - minor, counter.events[2]
    ]]
    local found = values(code, { user = true })
    assert.same({ 0, "minor-faults:u" }, { found[1], found[3] })
    assert.near(2010, found[2], 10)
  end)

  it("reads without allocating, and inside one compiled trace", function()
    local found = values [[
      local counter, aborts, traces, sum = assert(lupe.counter "page-faults,task-clock"), 0, 0, 0
      local function read(times)
        for _ = 1, times do
          local faults, clock = counter:read()
          sum = sum + faults + clock
        end
      end
      local function note(what)
        aborts, traces = aborts + (what == "abort" and 1 or 0), traces + (what == "stop" and 1 or 0)
      end
      jit.flush()
      jit.attach(note, "trace")
      read(1000)
      jit.attach(note)
      collectgarbage "stop"
      local before = collectgarbage "count"
      read(100000)
      return collectgarbage "count" - before, aborts, traces
    ]]
    assert.same({ 0, 0, 1 }, found)
  end)

  it("opens one pinned group, and makes one call for each read", function()
    local function reads(times)
      local code = 'local c = assert(lupe.counter "cycles,instructions,faults"); for _ = 1, %d do c:read() end return 1'
      local _, run = values(code:format(times), {}, "skylake-client")
      local count = 0
      for _, call in ipairs(run.calls) do
        count = count + (call.call == "read" and 1 or 0)
      end
      return count, run.groups[#run.groups]
    end
    local few, group = reads(10)
    assert.same({ 3, true }, { #group, group[1].pinned })
    assert.equal(40, reads(50) - few)
  end)

  it("counts on either kind of core", function()
    local counts, pmus =
      { { pmu = "cpu_core", count = 700 }, { pmu = "cpu_atom", count = 40 } }, sim.load("alderlake-hybrid").pmus
    for pmu, expected in pairs { cpu_core = 700, cpu_atom = 40 } do
      local options = { counts = counts, allowed_cpus = pmus[pmu].cpus }
      assert.same({ expected }, (values('return lupe.counter "cycles":read()', options, "alderlake-hybrid")))
    end
  end)

  it("is all or nothing", function()
    local code = 'local counter, message, errno = lupe.counter "faults,cycles"; return counter == nil, errno, message'
    local found, run = values(code, { counts = { { event = "cycles", errno = "ENOENT" } } }, "skylake-client")
    assert.same({ true, "ENOENT", {} }, { found[1], found[2], run.unclosed })
    assert.matches("cannot count cycles", found[3])
  end)
end)

describe("lupe.bench", function()
  it("gives the counts of one call", function()
    local found = values [[
      local benchmark = assert(lupe.bench(touch, { args = { 8 }, events = "page-faults", iterations = 200 }))
      return benchmark:value "page-faults", benchmark:spread "page-faults", tostring(benchmark)
    ]]
    assert.near(8, found[1], 0.05)
    assert.near(0, found[2], 0.1)
    assert.matches("page%-faults[^\n]* 8", found[3])
  end)

  stat.as_root(it, pending)("measures a C function, and takes out its own system calls", function()
    local code = [[
      ffi.cdef "int usleep(unsigned);"
      local benchmark = assert(lupe.bench(ffi.C.usleep, { args = { 200 }, events = "context-switches", seconds = 0.1 }))
      return benchmark:value "context-switches", benchmark:value "duration_time"
    ]]
    local found = values(code)
    assert.near(1, found[1], 0.25)
    assert.is_true(found[2] >= 200e3)
  end)

  it("warns where the function costs no more than measuring it", function()
    local found = values [[
      for _ = 1, 5 do
        local note = lupe.bench(function() end, { events = "task-clock", seconds = 0.05 }).notes[1]
        if note then return note.kind end
      end
    ]]
    assert.same({ "below_overhead" }, found)
  end)
end)

describe("the primitives", function()
  it("count with no help from the library, for a config in any of its forms", function()
    local found = values [[
      local core, evsels = require "lupe.core", {}
      for i, config in ipairs { 2, 2ULL, "0x2" } do
        evsels[i] = core.evsel { type = 1, config = config, exclude_kernel = true }
      end
      local group = core.group(evsels)
      assert(group:open { pid = 0, cpu = -1 })
      group:enable(); touch(1500); group:disable()
      return unpack(group:read().values)
    ]]
    assert.near(1515, found[1], 15)
    assert.same({ found[1], found[1], found[1] }, found)
  end)
end)

describe("the module", function()
  it("measures from stock LuaJIT", function()
    local function faults(pages)
      local result = assert(require("lupe").stat { events = "page-faults", command = { lupe.work, "touch", pages } })
      return result:value "page-faults"
    end
    assert.near(5000, faults(6000) - faults(1000), 50)
  end)
end)
