local lupe = require "support.lupe"
local shell = require "support.shell"
local sim = require "support.sim"

-- Makes raw system calls from stock LuaJIT, so that these specs owe nothing to the product.
local PRELUDE = [[
local ffi = require "ffi"
ffi.cdef "long syscall(long, ...); long read(int, void *, size_t); int ioctl(int, unsigned long, ...);"
local DISABLED, PINNED, NO_KERNEL, NO_GUEST = 1, 4, 32, 2 ^ 20
local function open(type, config, o)
  o = o or {}
  local attr = ffi.new("uint64_t[16]", type + 128 * 2 ^ 32, config, 0, 0, 11, o.bits or 0, 0, o.config1 or 0)
  local function long(n) return ffi.cast("long", n) end
  local number = ffi.arch == "x64" and 298 or 241
  return tonumber(ffi.C.syscall(number, attr, long(o.cpu and -1 or 0), long(o.cpu or -1), long(o.group or -1), long(0)))
end
local function group(configs, bits)
  local leader = open(4, configs[1], { bits = DISABLED + (bits or 0) })
  for i = 2, #configs do open(4, configs[i], { group = leader }) end
  ffi.C.ioctl(leader, 0x2400, nil)
  return leader
end
local function show(fd)
  local words = ffi.new "uint64_t[32]"
  local size = ffi.C.read(fd, words, 256)
  local share = tonumber(words[2]) / tonumber(words[1])
  print(size <= 0 and tonumber(size) or ("%d at %.2f"):format(tonumber(words[3]), share))
end
]]

local function calls(machine, code, options)
  local run = sim.start_program(machine, { "luajit", "-e", PRELUDE .. code }, options):wait()
  assert.equal("", run.stderr)
  local outcomes = {}
  for i, open in ipairs(run.opens) do
    outcomes[i] = open.errno or open.pmu
  end
  return table.concat(outcomes, " "), run.stdout, run
end

describe("the simulated kernel", function()
  local counts = { { count = 1000 } }

  it("refuses a group that an empty PMU cannot hold", function()
    assert.equal("cpu cpu cpu cpu cpu cpu EINVAL", (calls("skylake-client", "group { 0x3c, 0xc0, 1, 2, 3, 4, 5 }")))
  end)

  it("opens a full group that the watchdog then keeps from running", function()
    local code = "show(group { 0x3c, 1, 2, 3, 4 })"
    assert.equal("1000 at 1.00\n", select(2, calls("skylake-client", code, { counts = counts })))
    assert.equal("0 at 0.00\n", select(2, calls("skylake-client", code, { counts = counts, watchdog = true })))
  end)

  it("keeps events to their counters and shared registers", function()
    assert.equal(
      "cpu cpu cpu cpu EINVAL cpu",
      (calls("tigerlake", "group { 0x1d1, 0x2d1, 0x4d1, 0x8d1, 0x10d1, 0xc4 }"))
    )
    local offcore = "local g = group { 0x3c }; for i = 1, 3 do open(4, 0x1b7, { group = g, config1 = i }) end"
    assert.equal("cpu cpu cpu EINVAL", (calls("tigerlake", offcore)))
  end)

  it("multiplexes", function()
    local code = "local fds = {}; for i = 1, 8 do fds[i] = group { i } end; show(fds[1]); show(fds[8])"
    assert.equal("500 at 0.50\n500 at 0.50\n", select(2, calls("skylake-client", code, { counts = counts })))
  end)

  it("reads nothing from a pinned group that does not fit", function()
    local code = "local a, b = group({ 1, 2, 3 }, PINNED), group({ 4, 5 }, PINNED); show(a); show(b)"
    assert.equal("1000 at 1.00\n0\n", select(2, calls("skylake-client", code, { counts = counts })))
  end)

  it("wants slots to lead top-down metrics", function()
    assert.equal(
      "EINVAL cpu EINVAL cpu cpu",
      (calls("tigerlake", "open(4, 0x8000); group { 0x3c, 0x8000 }; group { 0x400, 0x8000 }"))
    )
  end)

  it("applies the paranoid level before it looks at the event", function()
    local code = "open(99, 0); open(4, 0x3c, { bits = NO_KERNEL }); open(4, 0x20003c, { bits = NO_KERNEL })"
    assert.equal("ENOENT cpu cpu", (calls("skylake-client", code)))
    assert.equal("EACCES cpu EACCES", (calls("skylake-client", code, { paranoid = 2 })))
    assert.equal(
      "EACCES EACCES EACCES",
      (calls("skylake-client", code, { paranoid = 3, capabilities = { "perfmon" } }))
    )
  end)

  it("counts uncore events only per CPU, without exclude bits, and apart from other PMUs", function()
    local code = [[open(13, 1); open(13, 1, { cpu = 0, bits = NO_GUEST })
                   open(9, 1, { cpu = 0, group = open(13, 1, { cpu = 0 }) })]]
    assert.equal("EINVAL EINVAL uncore_arb EINVAL", (calls("skylake-client", code)))
  end)

  it("picks a core PMU by extended type, where the kernel is new enough", function()
    local code = "open(0, 0); show(open(0, 8 * 2 ^ 32)); open(8, 0x3c, { cpu = 0 })"
    assert.same({ "cpu_core cpu_atom ENOENT", "0 at 0.00\n" }, { unpack({ calls("alderlake-hybrid", code) }, 1, 2) })
    assert.equal("cpu_core ENOENT ENOENT", (calls("alderlake-hybrid", code, { extended_types = false })))
  end)

  it("has the quirks of Apple's and RISC-V's drivers", function()
    local code = "open(0, 0); open(0, 0, { bits = NO_GUEST })"
    assert.equal("EOPNOTSUPP apple_icestorm_pmu", (calls("apple-m1", code)))
    assert.equal("cpu EINVAL", (calls("riscv-sbi", code)))
  end)

  it("injects failures, gives set readings, and notices unclosed descriptors", function()
    local outcomes, output, run = calls("amd-zen4", "open(0, 0); local fd = open(0, 0); show(fd); show(fd); show(fd)", {
      counts = { { event = "cycles", readings = { { 5, 10, 1 }, { 7, 20, 10 } } } },
      faults = {
        { call = "perf_event_open", errno = "ENOMEM" },
        { call = "read", counters = true, nth = 2, errno = "EINTR" },
      },
    })
    assert.same({ "ENOMEM cpu", "5 at 0.10\n-1\n7 at 0.50\n", 1 }, { outcomes, output, #run.unclosed })
    assert.equal("0x76", run.unclosed[1].code)
  end)

  it("leaves child processes alone", function()
    local run = sim.start_program("tigerlake", { "sh", "-c", lupe.work .. " inherited; echo $LD_PRELOAD." }):wait()
    assert.equal(shell.output { lupe.work, "inherited" } .. ".\n", run.stdout)
  end)
end)
