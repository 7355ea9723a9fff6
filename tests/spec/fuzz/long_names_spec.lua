local lupe = require "support.lupe"

local LONG = ("x"):rep(5000)

describe("a refusal cuts a long name short:", function()
  for _, line in ipairs {
    "-M m=NAME(1)",
    "-M m=NAME",
    "-M m=#NAME",
    "-M NAME",
    "-M NAME=(",
    "-M NAME=NAME",
    "-M m=NAME@NAME@",
    "-e NAME",
    "-e cs:NAME",
    "-e NAME/config=1/",
    "-e software/NAME/",
    "-e software/NAME=1/",
    "-e software/NAME=/",
    "-e software/config=NAME/",
    "-e cs/NAME=1/",
    "-e cycles/NAME=1/",
    "-e mem:NAME",
    "-e mem:0x1000/NAME=1/",
    "-e uprobe:NAME:main",
    "-e uprobe:/bin/true:NAME",
    "-C NAME",
    "-p NAME",
    "-I NAME",
    "-a -e cs -G NAME",
    "--cputype NAME",
    "--format NAME",
    "--control NAME",
    "--NAME",
    "compare --sweep NAME=1,2",
    "compare --sweep NAME=1 --sweep NAME=2 {NAME}",
    "compare --format NAME",
    "compare --fail-above NAME=1%",
    "compare --pin NAME",
  } do
    it(line, function()
      local args = { line:find "^%-" and "stat" or nil }
      for word in line:gmatch "%S+" do
        args[#args + 1] = word:gsub("NAME", LONG)
      end
      local run = lupe.run { args, "true" }
      assert.equal(125, run.status)
      assert.is_true(#run.stderr < 1000, run.stderr:sub(1, 100))
    end)
  end
end)
