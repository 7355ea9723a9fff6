-- Feeds damaged input to the real executable, as an ordinary user, and judges how it ends.
--
-- A target is a function that prepares a folder and returns a maker of cases. A case has:
--   files     { [path] = text } to put in the working directory for this case alone
--   commands  argvs to run in turn, until one is refused
--   env       variables for them
--   launcher  the words that put them on a simulated machine
--   check     a further test of each run, which returns what is wrong
local lupe = require "support.lupe"
local mutate = require "support.fuzz.mutate"
local shell = require "support.shell"

local M = {}

local LONGEST_WORD, LONGEST_REFUSAL = 100000, 2000
local is_sanitized = (os.getenv "LD_PRELOAD" or ""):find "asan"

-- The words that cap a command at 1 GB, and at so many seconds of CPU time, which a busy machine does not use up.
function M.capped(seconds)
  -- AddressSanitizer reserves terabytes, and is several times slower.
  return is_sanitized and { "prlimit", "--cpu=" .. 5 * seconds }
    or { "prlimit", "--cpu=" .. seconds, "--as=1000000000" }
end

-- What is wrong with the way that a run ended, whatever its input was.
function M.flaw_in(run, is_json, is_csv)
  -- CSV keeps the bytes of a name, except on a terminal.
  local output = (is_csv and "" or run.stdout) .. run.stderr
  if run.status ~= 0 and run.status ~= 1 and run.status ~= 125 then
    return "status " .. run.status
  elseif output:find "internal error" or output:find "%.lua:%d+:" or output:find "not enough memory" then
    return "a crash: " .. (run.stderr:match "[%w/_]+%.lua:%d+" or run.stderr:sub(1, 60))
  elseif run.status == 125 and not ("\n" .. run.stderr):find "\nlupe: %S" then
    return "a refusal without a message"
  elseif run.status == 125 and #run.stderr > LONGEST_REFUSAL then
    return "a long refusal: " .. run.stderr:sub(1, 20)
  elseif (is_json and run.status == 0 and "" or output):find "[%z\1-\8\11-\31\127]" then
    return "a control character in the output"
  elseif is_json and run.status == 0 and not (pcall(lupe.decode, run.stdout) or pcall(lupe.report_of, run)) then
    return "malformed JSON"
  end
end

local function run_command(args, case, folder)
  local words, is_json, is_csv = {}, false, false
  for i, word in ipairs(shell.argv(args)) do
    words[i] = tostring(word):gsub("%z", ""):sub(1, LONGEST_WORD)
    is_json = is_json or words[i] == "--format=json" or words[1] == "machine"
    is_csv = is_csv or words[i] == "--format=csv" or words[i] == "-x,"
  end
  local options = { home = folder, cwd = folder, user = true, env = case.env, timeout = 300 }
  local job = shell.start(shell.argv(M.capped(5), case.launcher or {}, lupe.path, words), options)
  local run = job:wait()
  job:remove_files()
  local flaw = os.remove(folder .. "/" .. mutate.CANARY) and "data was executed" or M.flaw_in(run, is_json, is_csv)
  return run, flaw or case.check and case.check(run), shell.quote(words)
end

-- Keeps a failed case in the build folder, and says where.
local function keep(name, case, command, run)
  local folder = ("%s/fuzz/%s"):format(shell.build, name)
  for path, text in pairs(case.files or {}) do
    shell.write(folder .. "/" .. path, text)
  end
  shell.write(folder .. "/command", command .. "\n")
  shell.write(folder .. "/output", run.stdout .. run.stderr)
  return folder
end

local function try(case, folder)
  local before, run, flaw, command = {}, nil, nil, nil
  for path, text in pairs(case.files or {}) do
    before[path] = shell.read(folder .. "/" .. path) or false
    shell.write(folder .. "/" .. path, text)
  end
  for _, args in ipairs(case.commands) do
    run, flaw, command = run_command(args, case, folder)
    if flaw or run.status == 125 then
      break
    end
  end
  for path, text in pairs(before) do
    assert(text and shell.write(folder .. "/" .. path, text) or os.remove(folder .. "/" .. path))
  end
  return run, flaw, command
end

-- Runs at least `cases` cases, and goes on for `seconds`.
-- Returns one line for each distinct flaw, and how many cases were accepted and refused.
function M.run(name, target, options)
  local folder = shell.scratch()
  local next_case, flaws, tally = target(folder), {}, { accepted = 0, refused = 0 }
  local deadline, number = shell.now() + options.seconds, 0
  while number < options.cases or shell.now() < deadline do
    number = number + 1
    math.randomseed(options.seed * 1e7 + number)
    local case = next_case()
    local run, flaw, command = try(case, folder)
    local outcome = run.status == 125 and "refused" or "accepted"
    tally[outcome] = tally[outcome] + 1
    local kind = flaw and flaw .. command:match "^%S*" .. (flaw:find "control" and run.stderr:sub(1, 20) or "")
    if kind and not flaws[kind] then
      local kept = keep(("%s-%d-%d"):format(name, options.seed, number), case, command, run)
      flaws[kind], flaws[#flaws + 1] = true, ("%q, kept in %s"):format(flaw, kept)
    end
  end
  return table.concat(flaws, "\n"), tally
end

return M
