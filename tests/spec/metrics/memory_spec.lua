local lupe = require "support.lupe"
local sim = require "support.sim"

describe("a script that measures again and again", function()
  it("keeps no machine, with its tables, from earlier measurements", function()
    local run = sim.run(
      "tigerlake",
      lupe.eval_args [[
        local machines, defaults = setmetatable({}, { __mode = "k" }), lupe.policy.defaults
        function lupe.policy.defaults(machine, ...)
          machines[machine] = true
          return defaults(machine, ...)
        end
        local function count()
          local found = 0
          for _ in pairs(machines) do found = found + 1 end
          return found
        end
        jit.off()
        collectgarbage "stop"
        for _ = 1, 5 do assert(assert(lupe.stat { command = { "true" } }):value "tma_retiring") end
        io.write(count(), " ")
        for _ = 1, 4 do collectgarbage() end
        io.write(count())
      ]]
    )
    assert.equal("5 0", run.stdout, run.stderr)
  end)
end)
