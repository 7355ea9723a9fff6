---A command's man page.
local M = {}

---Text as roff shows it literally. What stands in backticks is bold.
---@param text string
---@return string
local function roff(text)
  local escaped = text:gsub("[\\'^~\"-]", {
    ["\\"] = "\\e",
    ["'"] = "\\(aq",
    ["^"] = "\\(ha",
    ["~"] = "\\(ti",
    ['"'] = "\\(dq",
    ["-"] = "\\-",
  })
  return (escaped:gsub("`([^`]*)`", "\\fB%1\\fR"):gsub("^%.", "\\&."))
end

---Prose is filled; indented lines are examples or tables, and keep their layout.
---@param lines string[] gains them
---@param text string
local function add_text(lines, text)
  local mode = "start"
  for line in (text:gsub("%s+$", "") .. "\n\n"):gmatch "([^\n]*)\n" do
    local wanted = line == "" and "gap" or line:find "^%s" and "example" or "prose"
    if wanted ~= mode then
      lines[#lines + 1] = mode == "example" and ".fi" or nil
      lines[#lines + 1] = mode ~= "start" and wanted ~= "gap" and ".PP" or nil
      lines[#lines + 1] = wanted == "example" and ".nf" or nil
    end
    lines[#lines + 1], mode = line ~= "" and roff(line) or nil, wanted
  end
end

---@param option packaging.Option
---@return string
local function spelling(option)
  local short = option.short and ("\\fB\\-%s\\fR, "):format(roff(option.short)) or ""
  local value = option.value and (option.optional and "[=\\fI%s\\fR]" or " \\fI%s\\fR"):format(roff(option.value))
  return ("%s\\fB\\-\\-%s\\fR%s"):format(short, roff(option.long), value or "")
end

---@param command packaging.Command
---@param footer string the rest of the .TH line
---@return string
function M.page(command, footer)
  local lines = {
    (".TH LUPE\\-%s 1 %s"):format(roff(command.name:upper()), footer),
    ".nh",
    ".ad l",
    ".SH NAME",
    ("lupe\\-%s \\- %s"):format(roff(command.name), roff((command.purpose:gsub("^%u", string.lower)))),
    ".SH SYNOPSIS",
    ("\\fBlupe %s\\fR %s"):format(
      roff(command.name),
      roff("[OPTION...]" .. (command.usage and " " .. command.usage or ""))
    ),
    ".SH DESCRIPTION",
  }
  add_text(lines, (command.summary or command.purpose) .. "\n\n" .. (command.more or ""))
  table.insert(lines, ".SH OPTIONS")
  local section
  for _, option in ipairs(command.options) do
    lines[#lines + 1] = option.section ~= section and ".SS " .. roff(option.section or "Others") or nil
    section = option.section
    table.insert(lines, (".TP\n%s\n%s"):format(spelling(option), roff(option.help)))
  end
  lines[#lines + 1] = section and ".SS Help" or nil
  table.insert(lines, ".TP\n\\fB\\-\\-help\\fR\nlist these options\n.SH SEE ALSO\n.BR lupe (1)\n")
  return table.concat(lines, "\n")
end

---The list of commands in lupe(1).
---@param commands packaging.Command[]
---@return string
function M.index(commands)
  local entries = {}
  for i, command in ipairs(commands) do
    entries[i] = (".TP\n.BR lupe\\-%s (1)\n%s"):format(roff(command.name), roff(command.purpose))
  end
  return table.concat(entries, "\n")
end

return M
