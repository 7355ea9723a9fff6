local browser = require "support.browser"
local lupe = require "support.lupe"
local recording = require "support.recording"
local shell = require "support.shell"

local HOSTILE = '</title></svg><script>alert(1)</script><img src="x">&lt;\'\n\27[31m'
local SHOWN = '</title></svg><script>alert(1)</script><img src="x">&lt;\'\\x0a\\x1b[31m'

local function page(...)
  local run = recording.report("--format", "html", ...)
  assert.same({ 0, "" }, { run.status, run.stderr })
  return run.stdout
end

local function comparison(label)
  local path = shell.scratch() .. "/runs.json"
  local commands = { shell.quote { lupe.work, "touch", 1000 }, shell.quote { lupe.work, "touch", 3000 } }
  lupe.run(shell.argv("compare", "-r", 5, "-e", "faults", "-l", label, "-l", "more", "--save", path, commands))
  return path
end

local function hostile_recording()
  local event = "software/config=2,name='<b>&'/"
  return (recording.record { "stat", "-I", 20, "-r", 2, "-e", event, "sh", "-c", "sleep 0.05", HOSTILE })
end

describe("a page", function()
  it("names nothing to load, and holds users' text only as text", function()
    local hostile = hostile_recording()
    for _, html in ipairs {
      page(hostile),
      page(comparison(HOSTILE)),
      page(hostile, recording.file(shell.read(hostile), "<i>")),
    } do
      assert.matches("^<!DOCTYPE html>.*default%-src 'none'.*</html>\n$", html)
      for _, markup in ipairs { "<script", "<img", "<b>", "<i>", "\27", "url%(", "href", "//" } do
        assert.not_matches(markup, (html:gsub("/tmp/[^< ]*", "")))
      end
    end
  end)

  it("stays small for a long recording, and keeps a short peak in sight", function()
    local lines = { shell.read(recording.SAMPLE):match "^.-\n.-\n" }
    for i = 1, 5000 do
      local reading = '"end_ns":T,"on_ns":T,"numbers":[T,T,%d,0,T,T,0,0]'
      reading = reading:gsub("T", i .. "000000000"):format(i + (i >= 2500 and 4999 or 0))
      lines[i + 1] = ('{"record":"interval",%s}\n'):format(reading)
    end
    local html = page(recording.file(table.concat(lines)))
    assert.is_true(#html < 40000)
    assert.matches("mean of 16 intervals.*>5,000</text>", html)
    assert.matches("is cut short", html)
  end)

  it("is written only when it is whole", function()
    local old = recording.file "an earlier page"
    recording.refusal(
      "--format",
      "html",
      "-o",
      old,
      recording.file((shell.read(recording.SAMPLE):gsub('"total"', '"x"')))
    )
    assert.equal("an earlier page", shell.read(old))
  end)
end)

describe("in Chromium #heavy #unsanitized", function()
  it("a time series is drawn at its values, and is readable in light and dark", function()
    for _, scheme in ipairs { "light", "dark" } do
      local seen = browser.look(page(recording.SAMPLE), scheme)
      assert.same({ scheme == "dark", false }, { seen.is_dark, seen.overflows })
      assert.is_true(seen.contrast >= 4.5, seen.contrast)
      -- The sample has 1,000, 2,000 and 3,000 cycles in its three seconds.
      local cycles = seen.figures[1]
      local line, labels, baseline = cycles.lines[1], cycles.labels, 4
      assert.equal("cycles, per second", cycles.caption)
      assert.near(labels["3,000"].y - baseline, line.y, 0.1)
      assert.near(labels["1,000"].y - baseline, line.y + line.height, 0.1)
      assert.near(labels["3 s"].x, line.x + line.width, 0.1)
      assert.matches("cycles\t6,000\tcounted", seen.text)
    end
  end)

  it("the top-down tree has its bottleneck", function()
    local published = require "support.published"
    local options = published.options(published.named "tiger-lake-a")
    options.machine = "tigerlake"
    local path = recording.record({ "topdown", "true" }, options)
    local seen = browser.look(page(path), "dark")
    assert.matches("tma_frontend_bound\t38%.7%%.*tma_fetch_bandwidth[^_]*◀ bottleneck", seen.text)
    assert.is_true(seen.contrast >= 4.5 and seen.tags.rect >= 8)
  end)

  it("a comparison has a dot for each run, and a name with markup stays text", function()
    local seen = browser.look(page(comparison(HOSTILE)))
    assert.matches("1: " .. SHOWN, seen.text, nil, true)
    assert.same({}, { seen.tags.script, seen.tags.img })
    local faults = seen.figures[3]
    assert.same({ "faults", 10 }, { faults.caption, #faults.dots })
    assert.near(faults.labels["1,000"].x, faults.dots[1], 30)
    assert.near(faults.labels["3,000"].x, faults.dots[10], 30)
  end)

  it("a recording's command and events with markup stay text", function()
    local seen = browser.look(page(hostile_recording()))
    assert.matches(SHOWN, seen.text, nil, true)
    assert.equal("<b>&, per second", seen.figures[1].caption)
    assert.same({}, { seen.tags.script, seen.tags.img, seen.tags.b })
  end)
end)
