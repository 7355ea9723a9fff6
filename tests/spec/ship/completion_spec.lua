-- Each shell is typed at, in a terminal, as a person would: a line, Tab, and then what the line has become.
local lupe = require "support.lupe"
local shell = require "support.shell"

local manual = shell.build .. "/manual"

-- What is typed, and what Tab must make of it.
local CASES = {
  { "lupe sta", "lupe stat" },
  { "lupe --no-init doc", "lupe --no-init doctor" },
  { "lupe --vers", "lupe --version" },
  { "lupe my-scr", "lupe my-script" },
  { "lupe ./some-s", "lupe ./some-script.lua" },
  { "lupe stat --per-soc", "lupe stat --per-socket" },
  { "lupe stat -e task-cl", "lupe stat -e task-clock" },
  { "lupe stat -a -e cs,minor-f", "lupe stat -a -e cs,minor-faults" },
  { "lupe stat --event=cs,major-f", "lupe stat --event=cs,major-faults" },
  { "lupe stat -e '{cs,minor-f", "lupe stat -e '{cs,minor-faults'" },
  { "lupe stat -e invented:only_tr", "lupe stat -e invented:only_tracepoint" },
  { "lupe stat -M ipc,my_own_m", "lupe stat -M ipc,my_own_metric" },
  { "lupe stat --names leg", "lupe stat --names legacy" },
  { "lupe stat -o some-f", "lupe stat -o some-file" },
  { "lupe stat -I some-f", "lupe stat -I some-f" },
  { "lupe stat -e cs:u -- my-progr", "lupe stat -e cs:u -- my-program" },
  { "lupe stat -e cs my-progr", "lupe stat -e cs my-program" },
  { "lupe stat my-program some-f", "lupe stat my-program some-file" },
  { "lupe stat my-program --per-soc", "lupe stat my-program --per-soc" },
  { "lupe list alignment-f", "lupe list alignment-faults" },
}

-- Each defines Ctrl-T to add the line to the file `lines`, and to clear it.
local SHELLS = {
  bash = {
    start = "bash --rcfile rc",
    rc = [[. /usr/share/bash-completion/bash_completion; . MANUAL/lupe.bash
      bind -x '"\C-t": printf "%s\n" "$READLINE_LINE" >>lines; READLINE_LINE='; touch lines]],
  },
  zsh = {
    start = "env ZDOTDIR=. zsh -d",
    file = ".zshrc",
    rc = [[mkdir functions; cp MANUAL/lupe.zsh functions/_lupe; fpath=($PWD/functions $fpath)
      autoload compinit; compinit -u -D; bindkey -e
      keep() { print -r -- $BUFFER >>lines; BUFFER= }; zle -N keep; bindkey '^T' keep; touch lines]],
  },
  fish = {
    start = "fish -C 'source rc'",
    rc = [[source MANUAL/lupe.fish; set fish_autosuggestion_enabled 0
      bind \ct 'commandline >>lines; commandline ""'; touch lines]],
  },
}

local function make_home()
  local home = shell.scratch "755"
  shell.write(home .. "/some-file", "")
  shell.write(home .. "/some-script.lua", "")
  shell.write(home .. "/bin/my-program", "", "755")
  shell.write(home .. "/.config/lupe/scripts/my-script.lua", "-- Mine")
  shell.write(home .. "/.config/lupe/init.lua", 'lupe.metric("my_own_metric", "cs * 2")')
  shell.write(home .. "/sys/kernel/tracing/events/invented/only_tracepoint/id", "1")
  shell.write(home .. "/sys/devices/system/cpu/online", "0")
  -- Keeps fish from reading every man page at its first start.
  shell.write(home .. "/.local/share/fish/generated_completions/none", "")
  shell.output { "ln", "-s", lupe.path, home .. "/bin/lupe" }
  return home
end

for name, setup in pairs(SHELLS) do
  local is_here = shell.has(name) and shell.has "tmux"
  if not (is_here and (name ~= "bash" or shell.read "/usr/share/bash-completion/bash_completion")) then
    pending(("completion in %s (needs tmux, %s)"):format(name, name == "bash" and "bash-completion" or name))
  else
    it(("%s completes commands, options, events, metrics and the workload"):format(name), function()
      local home = make_home()
      local options = { home = home, cwd = home, env = { SHELL = "/bin/sh", TMUX = false } }
      options.env.PATH, options.env.LUPE_SYSFS = home .. "/bin:" .. os.getenv "PATH", home .. "/sys"
      local function tmux(...)
        return shell.output({ "tmux", "-S", home .. "/socket", ... }, options)
      end
      shell.write(home .. "/" .. (setup.file or "rc"), (setup.rc:gsub("MANUAL", { MANUAL = shell.quote(manual) })))
      tmux("new-session", "-d", "-x", "200", "-y", "200", setup.start)
      finally(function()
        tmux "kill-server"
      end)
      assert(shell.eventually(function()
        return shell.read(home .. "/lines")
      end))

      local expected = {}
      for i, case in ipairs(CASES) do
        tmux("send-keys", "-l", case[1] .. "\t\20")
        expected[i] = case[2]
        shell.eventually(function()
          return select(2, shell.read(home .. "/lines"):gsub("\n", "")) >= i
        end)
      end
      local lines = {}
      for line in shell.read(home .. "/lines"):gmatch "([^\n]-) *\n" do
        lines[#lines + 1] = line
      end
      assert.equal(table.concat(expected, "\n"), table.concat(lines, "\n"), tmux("capture-pane", "-p"))
    end)
  end
end
