-- Shorthands for the specs of `lupe report`.
local lupe = require "support.lupe"
local shell = require "support.shell"
local sim = require "support.sim"

local M = {}

M.SAMPLE = "tests/fixtures/recording-v1.jsonl"

-- Runs a measuring command with --record, on a simulated machine if `options.machine` names one. Gives the recording's
-- path and the run.
function M.record(args, options)
  local path = shell.scratch() .. "/run.jsonl"
  args = shell.argv(args[1], "--record", path, { unpack(args, 2) })
  return path, options and options.machine and sim.run(options.machine, args, options) or lupe.run(args, options)
end

-- A scratch file that holds the text.
function M.file(text, name)
  return shell.write(shell.scratch() .. "/" .. (name or "input"), text, "644")
end

function M.report(...)
  return lupe.run(shell.argv("report", ...))
end

function M.json(...)
  return lupe.json(shell.argv("report", ...))
end

-- One field of each item, in a list; false where it is null.
function M.column(items, key)
  local values = {}
  for i, item in ipairs(items) do
    values[i] = item[key] or false
  end
  return values
end

-- The message of a report that must be refused.
function M.refusal(...)
  local run = M.report(...)
  assert(run.status == 125 and not run.stderr:find "%.lua:%d", ("status %d: %s"):format(run.status, run.stderr))
  return run.stderr
end

return M
