local lupe = require "support.lupe"
local recording = require "support.recording"
local shell = require "support.shell"

-- A recording made by hand: one process that ran for `seconds`, with these cycles and twice as many instructions.
local function made(fields)
  local header, run = shell.read(recording.SAMPLE):match "^(.-\n)(.-\n)"
  local identity = ('"host":"%s","pid":100,"rank":%d,"ranks":%d'):format(
    fields.host or "a",
    fields.rank,
    fields.of or 1
  )
  header = header:gsub('"host".-"ranks":1', identity)
  run = run:gsub('"slots":%b[]', '"slots":[{"group":1,"at":1,"cpu":0}]')
  run = fields.system_wide and run or run:gsub('"system"', '"process"'):gsub(',"cpu":0', "")
  run = run:gsub('"event":"instructions","requested":"instructions"', fields.second or "%0")
  local ns = ("%d"):format((fields.seconds or 1) * 1e9)
  local reading = ('"end_ns":T,"on_ns":T,"numbers":[T,T,%d,%d]'):gsub("T", ns)
  reading = reading:format(fields.cycles, fields.instructions or 2 * fields.cycles)
  local ending = fields.is_cut and ('{"record":"interval",%s}\n'):format(reading)
    or ('{"record":"total",%s,"exit_status":%d}\n{"record":"end"}\n'):format(reading, fields.status or 0)
  return recording.file(header .. run .. ending)
end

local function measure(merge, name)
  for _, candidate in ipairs(merge.measures) do
    if candidate.name == name then
      return candidate
    end
  end
  error("no measure " .. name)
end

local function figures(merge, name)
  local found = measure(merge, name)
  return { found.sum or false, found.mean, found.min, found.min_at, found.max, found.max_at, found.imbalance_percent }
end

describe("lupe report of several recordings", function()
  local job

  lazy_setup(function()
    job = {
      made { rank = 3, of = 4, host = "b", cycles = 600, seconds = 2 },
      made { rank = 0, of = 4, host = "a", cycles = 100, seconds = 4, instructions = 400 },
      made { rank = 1, of = 4, host = "a", cycles = 200, seconds = 1 },
      made { rank = 2, of = 4, host = "b", cycles = 300, seconds = 1 },
    }
  end)

  it("gives sum, extremes and imbalance by rank", function()
    local merge = recording.json(job)
    assert.same({ "rank", {} }, { merge.by, merge.notes })
    assert.same({ 1200, 300, 100, "rank 0", 600, "rank 3", 100 }, figures(merge, "cycles"))
    assert.same({ 100, 200, 300, 600 }, measure(merge, "cycles").values)
    assert.same({ false, 2, 1, "rank 1", 4, "rank 0", 100 }, figures(merge, "wall_time"))
    assert.matches("\ncycles +1,200 +300 +100 +rank 0 +600 +rank 3 +100%.0%%\n", recording.report(job).stdout)
    assert.matches(
      "\ncycles,count,,counted,,1200,300,100,rank 0,600,rank 3,100\n",
      recording.report("--format=csv", job).stdout
    )
  end)

  it("adds up a host's counts, and takes its longest time", function()
    local merge = recording.json("--by", "host", job)
    assert.same({ 1200, 600, 300, "a", 900, "b", 50 }, figures(merge, "cycles"))
    assert.same({ 4, 2 }, measure(merge, "wall_time").values)
    assert.same({ 3, 2 }, measure(merge, "per_cycle").values)
  end)

  it("never adds up metrics, and takes new ones", function()
    local found = measure(recording.json("-M", "rate=cycles / duration_time", job), "rate")
    assert.same({ nil, { 25, 200, 300, 300 } }, { found.sum, found.values })
  end)

  it("calls a sum partial where a rank is missing, cut short, or lacks the event", function()
    local merge = recording.json(job[2], job[3])
    assert.same({ 300, "partial" }, { measure(merge, "cycles").sum, measure(merge, "cycles").status })
    assert.matches("4 ranks.* rank 2 and 1 more", lupe.notes(merge, "missing_ranks")[1].text)

    merge = recording.json(made { rank = 0, cycles = 5 }, made { rank = 1, cycles = 7, is_cut = true })
    assert.same({ "partial", 1 }, { measure(merge, "cycles").status, #lupe.notes(merge, "cut_short") })

    local other = made { rank = 1, cycles = 7, second = '"event":"branches","requested":"branches"', status = 9 }
    merge = recording.json(made { rank = 0, cycles = 5 }, other)
    assert.same({ "counted", "partial" }, { measure(merge, "cycles").status, measure(merge, "branches").status })
    assert.same({ nil, 14 }, measure(merge, "branches").values)
    assert.matches("status 9", lupe.notes(merge, "failed")[1].text)
  end)

  it("gives no sum that would count a host's CPUs twice", function()
    local first = made { rank = 0, cycles = 5, system_wide = true }
    local twice = measure(recording.json(first, made { rank = 1, cycles = 7, system_wide = true }), "cycles")
    assert.same({ nil, 7 }, { twice.sum, twice.max })
    assert.matches("same CPUs of a", twice.reason)
    local elsewhere = made { rank = 1, cycles = 7, system_wide = true, host = "b" }
    assert.equal(12, measure(recording.json(first, elsewhere), "cycles").sum)
  end)

  it("refuses what is ambiguous", function()
    assert.matches("named twice", recording.refusal(job[1], job[2], job[1]))
    assert.matches("both of rank 3.*%-%-by file", recording.refusal(job[1], made { rank = 3, cycles = 1 }))
    local from_perf = recording.file "40,,cycles,1000,100.00,,\n"
    assert.matches("does not say which rank", recording.refusal("--by", "rank", job[1], from_perf))
    assert.equal(640, measure(recording.json(job[1], from_perf), "cycles").sum)
    assert.matches("report one alone", recording.refusal("-A", job))
    assert.matches("would overwrite", recording.refusal("-o", job[1], job))
  end)

  it("keeps a host's name as text", function()
    local files = { "--by", "host", job[1], made { rank = 0, cycles = 1, host = [[=a,\"b\n\u001b[31m]] } }
    assert.equal('=a,"b\n\27[31m', measure(recording.json(files), "cycles").min_at)
    assert.matches([[ =a,"b\x0a\x1b[31m ]], recording.report(files).stdout, nil, true)
    assert.matches(',"\'=a,""b\n\\x1b[31m",', recording.report("--format", "csv", files).stdout, nil, true)
  end)
end)

describe("a file's name", function()
  it("takes the host, the process id and the rank", function()
    local folder = shell.scratch()
    local args = { "stat", "-e", "faults", "-o", "%h.%r.%%.txt", "--record", "%p.jsonl", "true" }
    local started = lupe.start(args, { cwd = folder, env = { SLURM_PROCID = "9", PMI_RANK = "5" } })
    assert.equal(0, started:wait().status)
    assert.matches("faults", shell.read(("%s/%s.5.%%.txt"):format(folder, shell.output({ "uname", "-n" }):match "%S+")))
    assert.matches('"rank":5', shell.read(("%s/%d.jsonl"):format(folder, started.pid)))
    assert.matches("mpirun or srun", lupe.run(args, { cwd = folder }).stderr)
  end)

  it("parts four ranks under Open MPI, which then merge #heavy #unsanitized", function()
    if not shell.has "mpirun" then
      pending "needs Open MPI's mpirun"
    end
    local folder = shell.scratch()
    local touch = 'exec "$0" touch $((10000 * (OMPI_COMM_WORLD_RANK + 1)))'
    local local_only = { "--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo", "--host", "localhost:4" }
    local rank = { lupe.path, "stat", "-e", "faults", "--record", "job.%r", "sh", "-c", touch, lupe.work }
    shell.output(shell.argv("mpirun", "--allow-run-as-root", local_only, "-n", 4, rank), { cwd = folder })
    local merge = lupe.json({ "report", "job.0", "job.1", "job.2", "job.3" }, { cwd = folder })
    local faults = merge.measures[2]
    assert.same({ "counted", "rank 0", "rank 3" }, { faults.status, faults.min_at, faults.max_at })
    assert.near(100500, faults.sum, 500)
    assert.near(60, faults.imbalance_percent, 1)
  end)
end)
