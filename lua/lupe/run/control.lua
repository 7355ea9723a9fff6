---perf's `--control` channel: another program switches counting on and off, and gets an answer each time.
local core = require "lupe.core"
local failure = require "lupe.failure"

local ACKNOWLEDGEMENT = "ack\n\0"
local MAX_COMMAND = 4096

---@class lupe.Control
---@field input? lupe.core.File nil once its writers have gone
---@field package files lupe.core.File[]
---@field package unread string
local Control = {}
Control.__index = Control

---Carries out the commands that have arrived. Each is answered, known or not, so that no client waits for ever.
---@param obey fun(verb: string, event: string?)
function Control:serve(obey)
  local bytes, _, errno = self.files[1]:read()
  if bytes == "" or not bytes and errno ~= "EAGAIN" then
    self.input, bytes = nil, "\n"
  end
  local text = self.unread .. (bytes or "")
  for command in text:gmatch "([^\n%z]*)[\n%z]" do
    local verb, event = command:match "^%s*(%S+)%s*(.-)%s*$"
    if verb then
      obey(verb, event ~= "" and event or nil)
    end
    if verb and self.files[2] then
      self.files[2]:write(ACKNOWLEDGEMENT)
    end
  end
  self.unread = text:sub(text:match "^.*[\n%z]()" or 1):sub(1, MAX_COMMAND)
end

function Control:close()
  for _, file in ipairs(self.files) do
    file:close()
  end
end

---@param setting string "fd:CTL[,ACK]" or "fifo:CTL[,ACK]"
---@return lupe.Control
return function(setting)
  local kind, input, output = setting:match "^(%a+):([^,]+),?([^,]*)$"
  if kind ~= "fifo" and not (kind == "fd" and (input .. output):find "^%d%d?%d?%d?%d?%d?%d?%d?$") then
    failure.raise("--control takes fd:CTL[,ACK] or fifo:CTL[,ACK], not %s", require("lupe.text").quoted(setting))
  end
  local files = {}
  for i, name in ipairs { input, output ~= "" and output or nil } do
    local file, message, errno
    if kind == "fifo" then
      file, message, errno = core.open(name, "fifo")
    else
      file, message, errno = core.descriptor(tonumber(name) --[[@as integer]], i == 2)
    end
    files[i] = failure.check(file, message and "--control: " .. message, errno)
  end
  return setmetatable({ input = files[1], files = files, unread = "" }, Control)
end
