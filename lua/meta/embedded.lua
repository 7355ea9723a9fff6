---@meta lupe.embedded
---The files built into the executable: modules by name, and "script:NAME" and "source:NAME" for each script.
local embedded = {}

---@param name string
---@return function? chunk
function embedded.load(name) end

---@param name string
---@return string?
function embedded.text(name) end

---@return string[]
function embedded.names() end

---Loads libm, for the FFI and C modules.
function embedded.link_math() end

return embedded
