local lupe = require "support.lupe"
local shell = require "support.shell"

local pages = shell.build .. "/manual/man1/"

local function render(name)
  local run = shell.run({ "man", "--warnings=w", "-l", pages .. name .. ".1" }, { env = { MANWIDTH = 1000 } })
  assert.same({ 0, "" }, { run.status, run.stderr })
  return (run.stdout:gsub("%s+", " "))
end

if not shell.has "man" then
  pending "the man pages (needs man)"
  return
end

describe("the man pages", function()
  for command in shell.output({ "ls", "scripts" }):gmatch "([^\n]*)%.lua" do
    it(("say all that `lupe %s --help` says, and lupe(1) points to them"):format(command), function()
      local page, help = render("lupe-" .. command), lupe.decode(lupe.run({ command, "--help=json" }).stdout)
      local wanted = { help.summary, help.more or "" }
      for _, option in ipairs(help.options) do
        table.insert(wanted, (option.short and "-" .. option.short .. ", " or "") .. "--" .. option.long)
        table.insert(wanted, option.help)
      end
      for _, text in ipairs(wanted) do
        assert.matches((text:gsub("`", ""):gsub("%s+", " ")), page, 1, true)
      end
      assert.matches("lupe-" .. command .. "(1)", render "lupe", 1, true)
    end)
  end

  it("show text that means something to roff as it is", function()
    local tricky = { ".so /etc/passwd", "'quoted' \\fB ^~ \"a\" --b", "  .indented" }
    local command = { name = "x", purpose = "X", summary = table.concat(tricky, "\n"), options = {} }
    local source = dofile("packaging/manual.lua").page(command, "")
    local page = shell.output({ "man", "-l", "-" }, { stdin = source })
    for _, text in ipairs(tricky) do
      assert.matches(text, page, 1, true)
    end
  end)
end)
