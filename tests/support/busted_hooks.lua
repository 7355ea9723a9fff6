-- Loaded by busted before any spec: holds back slow specs, cleans up, and prints the closing tally.
local busted = require "busted"
local shell = require "support.shell"

-- A `describe` or `it` with #guest or #heavy in its name runs only under `tests/run --all`.
local function hold_back(name, _, trace)
  if os.getenv "LUPE_TEST_ALL" or not (name:find "#guest" or name:find "#heavy") then
    return nil, true
  end
  busted.publish({ "register", "pending" }, name .. " (slow: needs tests/run --all)", nil, trace)
  return nil, false
end
busted.subscribe({ "register", "describe" }, hold_back, { priority = 1 })
busted.subscribe({ "register", "it" }, hold_back, { priority = 1 })

local tally = { success = 0, failure = 0, error = 0, pending = 0 }

busted.subscribe({ "test", "end" }, function(_, _, status)
  tally[status] = tally[status] + 1
  return nil, true
end)

-- A spec file that does not load, or a failing `setup`, is a failure that belongs to no test.
local function count_outside_tests(element)
  if element.descriptor ~= "it" then
    tally.error = tally.error + 1
  end
  return nil, true
end
busted.subscribe({ "error" }, count_outside_tests)
busted.subscribe({ "failure" }, count_outside_tests)

busted.subscribe({ "exit" }, function()
  shell.clean_up()
  print(("%d passed, %d failed, %d skipped"):format(tally.success, tally.failure + tally.error, tally.pending))
  return nil, true
end)
