local lupe = require "support.lupe"
local shell = require "support.shell"

describe("the specs' process runner", function()
  it("gives a command's streams and status", function()
    local run = shell.run("cat; echo $WORD >&2; exit 7", { stdin = "in", env = { WORD = "err" } })
    assert.same({ status = 7, stdout = "in", stderr = "err\n" }, run)
  end)

  it("passes any word through quoting", function()
    assert.equal([[it's $a "b"]], shell.output("printf %s " .. shell.quote [[it's $a "b"]]))
  end)

  it("reports death by signal, and finds orphans", function()
    local job = shell.start "sleep 30 & echo started; wait"
    job:await "started"
    job:signal "TERM"
    assert.equal(143, job:wait().status)
    assert.is_true(job:has_survivors())
    job:kill()
    assert.is_true(shell.eventually(function()
      return not job:has_survivors()
    end))
  end)

  it("raises when time runs out", function()
    assert.error_matches(function()
      shell.run({ "sleep", 30 }, { timeout = 0.05 })
    end, "ran for over")
  end)

  it("runs built programs as an ordinary user, with only the standard descriptors", function()
    assert.not_equal("0\n", shell.output({ "id", "-u" }, { user = true }))
    assert.matches("Descriptors: 0 1 2\n", shell.output({ lupe.work, "inherited" }, { user = true }))
  end)
end)
