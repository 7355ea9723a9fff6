local lupe = require "support.lupe"
local shell = require "support.shell"
local sim = require "support.sim"
local stat = require "support.stat"

local SAMPLE = shell.root .. "/tests/fixtures/comparison-v1.json"
local HOSTILE = '=a"b\\|c`\27[31m\n<img src=x>, **[@d](e)**'

local function work(steps)
  return shell.quote(lupe.work) .. " " .. steps
end

local function arguments(...)
  return shell.argv("compare", "-e", "page-faults", "-r", 3, ...)
end

local function run(...)
  return lupe.run(arguments(...))
end

local function json(...)
  return lupe.json(arguments(...))
end

local function measure(command, name)
  for _, candidate in ipairs(command.measures) do
    if candidate.name == name or candidate.event == name then
      return candidate
    end
  end
  error("no measure " .. name)
end

describe("lupe compare", function()
  it("finds known differences in faults, memory and time, and keeps every run #unsanitized", function()
    local commands = json("-r", 5, "-M", "half=faults/2", work "touch 2000", work "touch 6000 sleep 60").commands
    local faults = measure(commands[2], "page-faults")
    assert.equal(5, #faults.runs)
    assert.near(4000, faults.change.difference, 20)
    assert.near(2000, measure(commands[2], "half").change.difference, 10)
    assert.equal("higher", faults.change.verdict)
    assert.is_true(measure(commands[2], "peak_memory").change.difference > 3500 * 4096)
    assert.is_true(measure(commands[2], "wall_time").min >= 0.06)
  end)

  it("says so when it finds no difference, and why a measure has no value", function()
    local report = sim.run("skylake-client", { "compare", "-r", 3, "-e", "instructions,branches", "true", "true" }, {
      counts = { { event = "instructions", count = 5000 }, { event = "branches", errno = "ENOENT" } },
    }).stderr
    assert.matches("instructions +5,000 +± 0 +0.0%% +%[0.0%%, 0.0%%%] +no difference found\n", report)
    assert.matches("branches +<not supported>\n.*\nbranches: not supported: %a", report)
  end)

  it("warms up, then runs each command once a round, in an order that the seed repeats", function()
    local function order(seed)
      return run("-r", 12, "-w", 2, "--seed", seed, "--show-output", "printf a", "printf b").stdout
    end
    local first = order(1)
    assert.equal(("."):rep(14), (first:gsub("..", { ab = ".", ba = "." })))
    assert.matches("aa", first)
    assert.equal(first, order(1))
    assert.not_equal(first, order(2))
  end)

  it("starts no round after its time, once it has three", function()
    assert.equal(3, lupe.json({ "compare", "--time", 0.01, "sleep 0.02" }).rounds)
  end)

  it("uses no shell unless asked", function()
    local words = json([[echo 'a  b' "c\"d" e\ f '']]).commands[1].command
    assert.same({ "echo", "a  b", 'c"d', "e f", "" }, words)
    assert.matches("only a shell understands: add %-%-shell", run("true | true").stderr)
    assert.equal(("2\n"):rep(4), run("--shell", "--show-output", "echo $((1 + 1)) | cat").stdout)
  end)

  it("pins the commands", function()
    local cpu = shell.read("/proc/self/status"):match "Cpus_allowed_list:[^\n]-(%d+)\n"
    local output = run("--pin", cpu, "--show-output", "grep Cpus_allowed_list /proc/self/status").stdout
    assert.equal(("Cpus_allowed_list:\t" .. cpu .. "\n"):rep(4), output)
  end)

  it("sweeps a parameter, and keeps each value one word", function()
    local commands = json("--sweep", "n=1000..3000..1000", work "touch {n}").commands
    assert.same({ 3, "3000", 1 }, { #commands, commands[3].parameters.n, commands[3].against })
    assert.near(2000, measure(commands[3], "page-faults").change.difference, 20)
    assert.same({ "echo", "a; b" }, json("--sweep", "x=a; b", "echo {x}").commands[1].command)
  end)

  it("stops at a command that fails, and keeps status 1 for limits", function()
    for steps, status in pairs { ["exit 7"] = 7, ["exit 1"] = 125 } do
      local failed = run("true", work(steps))
      assert.equal(status, failed.status)
      assert.matches("failed with status " .. steps:sub(-1), failed.stderr)
    end
    assert.equal(127, run("true", "no-such-command").status)
  end)

  it("reports the complete rounds after an interrupt, and leaves the saved file alone", function()
    local saved = shell.write(shell.scratch() .. "/saved.json", "earlier")
    local job = lupe.start(lupe.with_json(arguments("-r", 50000, "--save", saved, "--show-output", "printf x")))
    job:await "xxxxx"
    job:signal "INT"
    local comparison, ended = lupe.report_of(job:wait())
    assert.same({ 130, true, "earlier" }, { ended.status, comparison.rounds >= 3, shell.read(saved) })
  end)

  it("works for an ordinary user", function()
    local limited = arguments("--fail-above", "page-faults=2%", lupe.work .. " touch 100", lupe.work .. " touch 900")
    assert.equal(1, lupe.run(limited, { user = true }).status)
  end)

  for message, words in pairs {
    ["name the commands"] = {},
    ["quote that is not closed"] = { "echo 'a" },
    ["is not a limit"] = { "--fail-above", "page-faults=2", "true", "true" },
    ["Did you mean 'page-faults"] = { "--fail-above", "page-fault=2%", "true", "true" },
    ["needs something to compare with"] = { "--fail-above", "page-faults=2%", "true" },
    ["more than 1000 commands"] = { "--sweep", "n=1..99999999999", "echo {n}" },
    ["no command has {n}"] = { "--sweep", "n=1,2", "true" },
    ["could take the value"] = { "--shell", "--sweep", "n=a;b", "echo {n}" },
    ["not all of 4000"] = { "--pin", "4000", "true" },
    ["cannot write"] = { "--save", "no/such/folder/a.json", "true" },
    ["cannot read the comparison"] = { "--baseline", "no-such.json", "true" },
  } do
    it("refuses bad input with: " .. message, function()
      local refused = run(words)
      assert.equal(125, refused.status)
      assert.matches(message, refused.stderr, nil, true)
      assert.not_matches("traceback", refused.stderr)
    end)
  end
end)

describe("a limit", function()
  local function trips(seed, limit, pages)
    local limited = { "-r", 10, "--seed", seed, "--fail-above", "page-faults=" .. limit }
    local ended = run(limited, work "touch 3000", work("touch " .. pages))
    assert.matches(ended.status == 1 and "\nFAILED: page%-faults" or "\npassed: page%-faults", ended.stderr)
    return ended.status
  end

  it("trips only if the whole interval lies above it", function()
    assert.same({ 1, 0, 0 }, { trips(1, "2%", 3090), trips(1, "4%", 3090), trips(1, "0%", 2900) })
  end)

  it("is neither passed nor failed by a measure without a value", function()
    local limited = { "compare", "-r", 2, "-e", "faults,cycles", "--fail-above", "cycles=2%", "true", "true" }
    local comparison, ended =
      sim.json("skylake-client", limited, { counts = { { event = "cycles", errno = "ENOENT" } } })
    assert.same({ 125, "unknown" }, { ended.status, comparison.gates[1].outcome })
  end)

  it("of 2% trips on 3% more page faults in each of 50 trials #heavy #unsanitized", function()
    for seed = 1, 50 do
      assert.equal(1, trips(seed, "2%", 3090))
    end
  end)

  it("of 0% trips on the same command in at most 5% of 600 trials #heavy #unsanitized", function()
    local tripped = 0
    for seed = 1, 600 do
      local ended = run("-r", 10, "--seed", seed, "--fail-above", "page-faults=0%", work "touch 10", work "touch 10")
      assert.is_true(ended.status <= 1, ended.stderr)
      tripped = tripped + ended.status
    end
    assert.is_true(tripped <= 30, tripped .. " trips")
  end)
end)

describe("a saved comparison", function()
  local sample = shell.read(SAMPLE)
  local function against(text, ...)
    return run("--baseline", shell.write(shell.scratch() .. "/saved.json", text), "-l", "work touch 1000", ..., "true")
  end

  it("is a baseline for later runs, paired by name", function()
    local saved = shell.scratch() .. "/saved.json"
    run("--save", saved, "-l", "a", "-l", "b", work "touch 1000", work "touch 2000")
    local comparison, ended = json("--baseline", saved, "--fail-above", "page-faults=2%", "-l", "b", work "touch 2500")
    assert.same({ 1, "b", true }, { ended.status, comparison.commands[1].name, comparison.commands[1].saved })
    assert.near(500, measure(comparison.commands[2], "page-faults").change.difference, 20)
    assert.same({}, lupe.notes(comparison, "machine_differs"))
  end)

  it("of version 1 is still read, and its statistics come from its runs", function()
    local altered = shell.write(shell.scratch() .. "/saved.json", (sample:gsub('"mean":1051.875', '"mean":1')))
    local commands = assert(require("lupe").comparison.load(altered)).commands
    assert.equal((1054 + 1051 + 1051 + 1053 + 1050 + 1051 + 1053 + 1052) / 8, measure(commands[1], "page-faults").mean)
    assert.equal("higher", measure(commands[2], "page-faults").change.verdict)
    assert.same({ "not_supported" }, { measure(commands[2], "cycles").status, measure(commands[2], "cycles").mean })
  end)

  it("warns if it comes from another machine", function()
    local report = against(sample:gsub('"host":"vm"', '"host":"elsewhere"'), {}).stderr
    assert.matches("warning: the machine differs from the baseline's: host was elsewhere and is ", report)
  end)

  it("is read the same with a byte order mark, CRLF and blank lines", function()
    local resaved = "\239\187\191" .. sample:gsub('":', '":\r\n\t') .. "\r\n\r\n"
    assert.matches("^1: work touch 1000  %(8 saved runs%).-page%-faults +1,052 ", against(resaved, {}).stderr)
  end)

  for message, change in pairs {
    ["use a newer lupe"] = { '"schema":1', '"schema":2' },
    ["is not a comparison"] = { '"gates".*', "" },
    ["should be a number"] = { "%[1054,", '["1054",' },
    ["not finite"] = { "%[1054,", "[1e300," },
    ["unknown status 'Partial'"] = { '"counted"', '"Partial"' },
    ["unknown outcome 'Failed'"] = { '"failed"', '"Failed"' },
    ["one that is not there"] = { '"against":1', '"against":9' },
  } do
    it("is refused before any run with: " .. message, function()
      local refused = against(sample:gsub(change[1], change[2]), { "--pre", "echo ran" })
      assert.same({ 125, "" }, { refused.status, refused.stdout })
      assert.matches(message, refused.stderr, nil, true)
    end)
  end
end)

describe("a name with quotes, markup, a line break and an escape code", function()
  local SHOWN = HOSTILE:gsub("\27", "\\x1b"):gsub("\n", "\\x0a")

  local function report(format)
    return run("--format", format, "-l", HOSTILE, "true", "true").stderr
  end

  it("stays text for a terminal, in JSON and in CSV", function()
    assert.matches("1: " .. SHOWN .. "  (3 runs)\n", report "text", nil, true)
    assert.equal(HOSTILE, lupe.decode(report "json").commands[1].name)
    local lines = stat.csv((report("csv"):gsub("\n<img", "\\x0a<img")))
    assert.equal("'" .. SHOWN, lines[2][2])
    for _, fields in ipairs(lines) do
      assert.equal(#lines[1], #fields)
    end
  end)

  it("stays text in a message", function()
    assert.matches(SHOWN, run("-l", HOSTILE, "false").stderr, nil, true)
  end)

  it("stays text in Markdown, wherever a saved comparison holds it", function()
    if not shell.has "cmark-gfm" then
      pending "needs cmark-gfm"
    end
    local saved, quoted = shell.read(SAMPLE), require("dkjson").encode(HOSTILE)
    for _, text in ipairs { '"work touch 1030"', '"page%-faults"', '"msec"', '"this machine[^"]*"' } do
      saved = saved:gsub(text, quoted)
    end
    local comparison = require("lupe").comparison
    local loaded = assert(comparison.load(shell.write(shell.scratch() .. "/saved.json", saved)))
    assert.not_matches("\27", comparison.format(loaded, "text") .. comparison.format(loaded, "csv"))
    local markdown = comparison.format(loaded, "markdown")
    local html = shell.output({ "cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink" }, { stdin = markdown })
    assert.matches("<code>=a&quot;b\\|c`\\x1b[31m\\x0a&lt;img src=x&gt;, **[@d](e)**</code>", html, nil, true)
    assert.not_matches("img", (html:gsub("<code>.-</code>", "")))
    assert.equal(6 * 4 + 6 * 7, select(2, html:gsub("<td", "")))
    assert.matches("<strong>higher</strong></td>\n</tr>", html, nil, true)
  end)
end)
