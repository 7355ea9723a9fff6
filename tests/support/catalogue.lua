-- The vendors' catalogue that LUPE_VENDOR_EVENTS names, imported once, and a small invented one.
local dkjson = require "dkjson"
local shell = require "support.shell"

local M = {}

M.source = os.getenv "LUPE_VENDOR_EVENTS" ~= "" and os.getenv "LUPE_VENDOR_EVENTS" or nil

-- `it`, for a test that needs the vendors' catalogue.
function M.test(it, pending)
  return function(name, body)
    if M.source then
      it(name, body)
    else
      pending(name .. " (LUPE_VENDOR_EVENTS does not name the vendors' catalogue)")
    end
  end
end

local imported

-- The environment in which the catalogue is imported, and the import's summary.
function M.env()
  if not imported then
    local home = shell.scratch()
    imported = { { XDG_DATA_HOME = home }, assert(require "lupe.tables.import"(M.source, { into = home .. "/lupe" })) }
  end
  return unpack(imported)
end

-- Calls a function with this process's lupe looking for imported data in `folder` only; without one, it finds none.
function M.using(folder, action)
  local tables, imported_tables = require "lupe.tables", require "lupe.tables.imported"
  local path = imported_tables.path
  function imported_tables.path()
    return folder and folder .. "/lupe/vendor-events"
  end
  tables.forget()
  local ok, result = xpcall(action, function(problem)
    return type(problem) == "string" and debug.traceback(problem) or problem
  end)
  imported_tables.path = path
  tables.forget()
  return ok and result or not ok and error(result, 0) or nil
end

-- Writes a catalogue's files: text as it is, and tables as JSON.
function M.write(files)
  local root = shell.scratch()
  for path, content in pairs(files) do
    shell.write(root .. "/" .. path, type(content) == "table" and dkjson.encode(content) or content)
  end
  return root
end

return M
