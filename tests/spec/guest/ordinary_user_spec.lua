local guest = require "support.guest"
local lupe = require "support.lupe"

describe("on a real kernel with Debian's settings, an ordinary user #guest", function()
  local boot = guest.boot { cpus = 1, icount = true }

  local function as_user(command)
    local run = boot:add(("su user -c 'lupe %s'"):format(command))
    return function()
      return lupe.report_of(run())
    end
  end

  local function failing(report)
    local topics = {}
    for _, finding in ipairs(report.findings) do
      topics[#topics + 1] = (finding.status == "no" or finding.status == "limited") and finding.topic or nil
    end
    return table.concat(topics, ", ")
  end

  local before = as_user "doctor --format json"
  -- Sorted so that the lowest paranoid level comes last.
  boot:add [[
    su user -c 'lupe doctor' | sed -nE 's/ *fix: +sudo (sysctl|mount)/\1/p' | sort -r |
      sed "s/\$(id -g)/$(id -g user)/" | sh
  ]]
  local after = as_user "doctor --format json"
  it("is told commands that cure everything but probes and the catalogue", function()
    local cured = "processes, kernel, whole CPUs, hardware, watchdog, fast reads, tracepoints"
    assert.equal(cured .. ", probes, event names", failing(before()))
    assert.equal("probes, event names", failing(after()))
  end)

  local counted = as_user "stat --format json -e syscalls:sys_enter_getppid work syscalls 70"
  it("then counts tracepoints", function()
    assert.equal(70, counted().counts[1].value)
  end)

  local listed = as_user "list --format json hardware"
  it("is offered just the generic events that QEMU emulates", function()
    local names = {}
    for i, event in ipairs(listed().events) do
      names[i] = event.name
    end
    assert.same({ "cycles", "instructions", "stalled-cycles-frontend", "stalled-cycles-backend" }, names)
  end)
end)
