-- Installs the last commit as a user or a packager would, and then takes the source and build trees away.
local lupe = require "support.lupe"
local shell = require "support.shell"

local SLOW = { timeout = 900 }
-- The sample catalogue gives this processor widgets.made: event 0x11, umask 0x22, invert, counter mask 3.
local WIDGETS = "0x3802211"
local MACHINE = shell.root .. "/tests/fixtures/machines/tigerlake.json"

-- Both print what they found, one thing a line.
local USE_EXECUTABLE = [[
lupe stat -x, -e page-faults -- true 2>&1 | grep -c '^[1-9][0-9]*,,page-faults'
lupe topdown --help | grep -o '^usage: lupe topdown'
lupe explain --machine machine.json -e widgets.made | grep -o 'config=0x[0-9a-f]*'
]]
local USE_MODULE = [[
local lupe = require "lupe"
print(assert(lupe.stat { events = "page-faults", command = { "true" } }):value "page-faults" > 0)
print(#lupe.explain({ machine = "machine.json", metrics = "TopdownL1" }).metrics)
print(lupe.explain({ machine = "machine.json", events = "widgets.made" }).groups[1].events[1].config)
]]
local FROM_EXECUTABLE = ("1\nusage: lupe topdown\nconfig=%s\n"):format(WIDGETS)
local FROM_MODULE = ("true\n4\n%s\n"):format(WIDGETS)

local function elsewhere()
  local folder = shell.scratch "755"
  shell.write(folder .. "/machine.json", shell.read(MACHINE))
  shell.write(folder .. "/use.lua", USE_MODULE)
  return folder
end

local function can_overlay()
  return shell.is_root and shell.run({ "unshare", "--mount", "true" }).status == 0
end

if shell.run({ "git", "rev-parse", "HEAD" }).status ~= 0 then
  pending "installing from a clone (needs a git checkout)"
  return
end

describe("installing #heavy #unsanitized", function()
  local top, prefix, package

  setup(function()
    top = shell.scratch "755"
    prefix = top .. "/moved, with spaces"
    local source, build = top .. "/the source", top .. "/the build"
    shell.output({ "git", "clone", "file://" .. shell.root, source }, SLOW)
    local catalogue = "-DLUPE_VENDOR_EVENTS=" .. source .. "/tests/fixtures/catalogue"
    shell.output({ "cmake", "-S", source, "-B", build, "-DLUPE_TESTS=OFF", "-DCMAKE_C_FLAGS=-Werror", catalogue }, SLOW)
    shell.output({ "cmake", "--build", build, "--parallel", "2" }, SLOW)
    shell.output { "cmake", "--install", build, "--prefix", top .. "/first" }
    shell.output({ "cmake", "--install", build }, { env = { DESTDIR = top .. "/staged" } })
    if shell.has "dpkg-shlibdeps" then
      shell.output({ "cpack", "-B", top .. "/package" }, { cwd = build, timeout = SLOW.timeout })
      package = shell.output("ls " .. shell.quote(top) .. "/package/*.deb"):match "[^\n]*"
    end
    shell.output { "rm", "-r", source, build }
    assert(os.rename(top .. "/first", prefix))
  end)

  it("gives an executable that works from a moved prefix, also through a link", function()
    local links = shell.scratch "755"
    shell.output { "ln", "-s", prefix .. "/bin/lupe", links }
    for _, folder in ipairs { prefix .. "/bin", links } do
      local env = { PATH = folder .. ":/usr/bin:/bin" }
      assert.equal(FROM_EXECUTABLE, shell.output(USE_EXECUTABLE, { cwd = elsewhere(), env = env }))
    end
  end)

  it("gives a module that stock LuaJIT loads from a moved prefix", function()
    local env = { LUA_CPATH = prefix .. "/lib/lua/5.1/?.so" }
    env.LUA_PATH = ("%s/share/lua/5.1/?.lua;%s/share/lua/5.1/?/init.lua"):format(prefix, prefix)
    assert.equal(FROM_MODULE, shell.output({ "luajit", "use.lua" }, { cwd = elsewhere(), env = env }))
  end)

  it("gives scripts that run as copies, type stubs, the manual and completions", function()
    local copy =
      { prefix .. "/bin/lupe", prefix .. "/share/lupe/scripts/stat.lua", "--format=json", "-e", "cs", "true" }
    assert.equal("cs", lupe.report_of(shell.run(copy, { cwd = elsewhere() })).counts[1].event)
    for path, text in pairs {
      ["lupe/meta/core.lua"] = "---@meta lupe.core",
      ["doc/lupe/docs/install.md"] = "# Installing",
      ["man/man1/lupe.1"] = ".TH LUPE 1",
      ["man/man1/lupe-topdown.1"] = ".TH LUPE\\-TOPDOWN 1",
      ["bash-completion/completions/lupe"] = "complete -F _lupe lupe",
      ["zsh/site-functions/_lupe"] = "#compdef lupe",
      ["fish/vendor_completions.d/lupe.fish"] = "complete -c lupe",
    } do
      assert.matches(text, assert(shell.read(prefix .. "/share/" .. path)), 1, true)
    end
  end)

  it("stages the same files under DESTDIR", function()
    local function files(folder)
      return shell.output("find . | sort", { cwd = folder })
    end
    assert.equal(files(prefix), files(top .. "/staged/usr/local"))
  end)

  if not shell.has "dpkg-shlibdeps" then
    pending "the Debian package (needs dpkg-dev)"
    return
  end

  it("makes a Debian package that depends on every library that lupe loads", function()
    local depends = " " .. shell.output({ "dpkg-deb", "--field", package, "Depends" }):gsub("[,\n]", " ")
    local libraries = shell.output [[grep -rhoE '"lib[a-z-]+\.so\.[0-9]+"' core lua | tr -d '"' | sort -u]]
    assert.matches("libjson-c.so", libraries, 1, true)
    for library in (libraries .. "libc.so.6"):gmatch "[^\n]+" do
      local owner = shell.output({ "dpkg-query", "--search", "*/lib/*-linux-gnu*/" .. library }):match "^[^:]*"
      assert.matches(" " .. owner .. " ", depends, 1, true)
    end
  end)

  if not can_overlay() then
    pending "installing the Debian package (needs root, for a private overlay of /usr)"
    return
  end

  it("makes a Debian package that the system's LuaJIT, man and zsh find, and that leaves nothing behind", function()
    local script = [[
set -e
mount -t tmpfs layers "$LAYERS"
for folder in usr var; do
  mkdir "$LAYERS/$folder" "$LAYERS/$folder.work"
  mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$LAYERS/$folder,workdir=$LAYERS/$folder.work" /$folder
done
dpkg --no-triggers --install "$PACKAGE" >&2
]] .. USE_EXECUTABLE .. [[
luajit use.lua
man -w lupe-stat
zsh -fc 'ls $^fpath/_lupe(N)'
dpkg --no-triggers --purge lupe >&2
find "$LAYERS/usr" -type f
]]
    local env = { LAYERS = shell.scratch(), PACKAGE = package, PATH = "/usr/sbin:/usr/bin:/sbin:/bin" }
    env.LUA_PATH, env.LUA_CPATH = false, false
    local command = { "unshare", "--mount", "--propagation=private", "sh", "-c", script }
    local found = "/usr/share/man/man1/lupe-stat.1.gz\n/usr/share/zsh/vendor-completions/_lupe\n"
    assert.equal(FROM_EXECUTABLE .. FROM_MODULE .. found, shell.output(command, { cwd = elsewhere(), env = env }))
  end)
end)
