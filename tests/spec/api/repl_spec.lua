local lupe = require "support.lupe"
local shell = require "support.shell"
local terminal = require "support.terminal"

describe("the prompt, on a pipe", function()
  local function piped(...)
    return lupe.run({ "repl" }, { stdin = table.concat({ ... }, "\n") })
  end

  it("shows expressions, joins unfinished lines, and keeps locals", function()
    local run = piped("1 + 1", "local function twice(n)", "  return 2 * n", "end", "twice(_)\r", "local x = 5", "x")
    assert.same({ 0, "2\n4\n5\n", "" }, { run.status, run.stdout, run.stderr })
  end)

  it("shows tables, even those that hold themselves, with control codes as text", function()
    local shown = piped('t = { 1, name = "a\\27[31m" }', "t.self = t", "t").stdout
    assert.matches('name = "a\\', shown)
    assert.matches("self = ", shown)
    assert.not_matches("\27", shown)
  end)

  it("shows a Result as a report", function()
    local shown = piped(('lupe.stat { events = "faults", command = { %q, "touch", 5000 } }'):format(lupe.work)).stdout
    assert.matches("Performance counter stats.* 5,?[01]%d%d +faults", shown)
  end)

  it("goes on after an error, and tells of input that ends too soon", function()
    local run = piped("nothing()", "3", "for i = 1, 2 do")
    assert.equal("3\n", run.stdout)
    assert.matches("^attempt to call global 'nothing'[^\n]*\n[^\n]*'end' expected", run.stderr)
  end)
end)

describe("the prompt, on a terminal", function()
  local term

  local function open(home)
    term = terminal.open({ lupe.path }, { home = home, timeout = 20, scrollback = true })
    term:await "\n>$"
  end

  local function enter(line)
    term:type(line)
    term:press "Enter"
  end

  local function completes(start, pattern)
    term:type(start)
    term:press "Tab"
    term:await(pattern)
    term:press "C-u"
  end

  after_each(function()
    term:close()
  end)

  it("completes Lua's names, and events and metrics inside strings", function()
    open()
    completes("lupe.meas", "> lupe%.measure%(?$")
    completes('lupe.counter "page-faults,context-sw', '"page%-faults,context%-switches"?$')
    enter 'lupe.metric("my_own_ratio", "faults / duration_time")'
    completes('lupe.stat { metrics = "my_ow', '"my_own_ratio"?$')
    completes("lupe.e", "event%s+explain%s+export")
  end)

  it("edits a line, and recalls it in the next run", function()
    local home = shell.scratch()
    open(home)
    term:type "6 * 7"
    term:press("C-a", "1", "Enter")
    term:await "\n112\n>$"
    term:press "C-d"
    assert.equal(0, term:wait())
    term:close()
    open(home)
    term:press("Up", "Enter")
    term:await "> 16 %* 7\n112\n>$"
  end)

  it("shows an error and goes on, also inside an unfinished statement", function()
    open()
    enter 'lupe.measure("fautls", print)'
    term:await "Did you mean 'faults'.*\n>$"
    enter "for i = 1, 2 do"
    term:await "\n>>$"
    term:press "C-c"
    term:await "\n>$"
    enter "help(lupe.sleep)"
    term:await "Sleeps.*\n>$"
  end)

  local endless = {
    ["a loop"] = "while true do end",
    ["a sleep"] = "lupe.sleep(600)",
    ["a loop inside a measurement"] = 'lupe.measure("faults", function() while true do end end)',
    ["a loop of measurements"] = 'while true do lupe.stat { events = "faults", command = { "sleep", "0.05" } } end',
  }
  for name, code in pairs(endless) do
    it("returns after Ctrl-C in " .. name, function()
      open()
      enter('print "go"; ' .. code)
      term:await "\ngo$"
      term:press "C-c"
      term:await "interrupted\n>$"
      enter "20 + 22"
      term:await "\n42\n>$"
    end)
  end

  it("ends a command at Ctrl-C, and shows what it had counted", function()
    open()
    enter(('lupe.stat { events = "faults", command = { %q, "touch", 5000, "wait" } }'):format(lupe.work))
    local pid = term:await "ready (%d+)"
    term:press "C-c"
    term:await " 5,?[01]%d%d +faults.*\n>$"
    assert.is_nil(shell.read("/proc/" .. pid .. "/status"))
  end)
end)
