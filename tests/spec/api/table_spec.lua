local text = require("lupe").text

describe("lupe.text.table", function()
  it("puts text to the left and numbers to the right, under their titles", function()
    local rows = { { "read", 1234567, 0.5 }, { "日本", 8, 12 }, { "none", nil, "-" } }
    assert.equal(
      table.concat {
        "call      count     ms\n",
        "read  1,234,567   0.50\n",
        "日本          8  12.00\n",
        "none                 -\n",
      },
      text.table(rows, { header = { "call", "count", "ms" } })
    )
  end)

  it("follows its options, and keeps plain lines outside the columns", function()
    local rows = { "A long heading", { "a", 1, 2 }, "", { "bcd", 22, 3 } }
    local options = { align = "rl", decimals = { [3] = 1 }, indent = 1, gap = 1 }
    assert.equal(" A long heading\n   a 1  2.0\n\n bcd 22 3.0\n", text.table(rows, options))
  end)

  it("disarms control characters", function()
    assert.equal("\\x1b[2J\\x0a  1\n", text.table { { "\27[2J\n", 1 } })
  end)

  it("gives nothing for no rows, and refuses what is not a row", function()
    assert.equal("", text.table {})
    assert.matches("not a number", tostring(select(2, pcall(text.table, { 1, 2 }))))
  end)
end)
