---Writing a file so that a reader, or a crash, finds the old text or the new and nothing between.
local core = require "lupe.core"
local failure = require "lupe.failure"

local M = {}

---@param path string
---@param message? string
---@param errno? string
local function refuse(path, message, errno)
  local text = require "lupe.text"
  local cause = (message or ""):gsub("^.*: ", "")
  failure.refuse(errno, ("cannot write %s: %s"):format(text.quoted(path), text.printable(cause)))
end

---@param path string
---@return lupe.core.File file
---@return string? temporary its name, unless it is a device or a pipe, which is written directly
---@return string target
local function begin(path)
  local target = core.real_path(path) or path
  local kind = (core.stat(path) or {}).kind or "file"
  -- The name is new each time, since a killed process leaves its file behind and pids recur.
  local temporary = kind == "file" and ("%s.%d-%.0f.tmp"):format(target, core.getpid(), core.now_ns()) or nil
  local file, message, errno = core.open(temporary or path, temporary and "create" or "append")
  local opened = file or refuse(path, message, errno) --[[@as lupe.core.File]]
  return opened, temporary, target
end

---Refuses now if `write` could not make its file later.
---@param path string
function M.check(path)
  if path == "" then
    failure.raise "the name of the file to write is empty"
  elseif (core.stat(path) or {}).kind ~= "other" then
    local file, temporary = begin(path)
    file:close()
    os.remove(temporary or "")
  end
end

---@param path string
---@param bytes string
function M.write(path, bytes)
  local file, temporary, target = begin(path)
  local ok, message, errno = file:write(bytes)
  local is_closed, late_message, late_errno = file:close()
  if ok and not is_closed then
    ok, message, errno = nil, late_message, late_errno
  elseif ok and temporary then
    ok, message = os.rename(temporary, target)
  end
  if not ok then
    os.remove(temporary or "")
    refuse(path, message, errno)
  end
end

return M
