local pipeline = require "lupe.pmu-events.shared.amd-pipeline"

return {
  name = "Zen 5",
  cpuids = { "AuthenticAMD-26-?", "AuthenticAMD-26-[12467]?" },
  pmus = {
    core = {
      include = { pipeline(8, "bp_redirects.resync", "_by_", "_from_") },
      events = { ["bp_redirects.resync"] = "event=0x9f,umask=0x01" },
    },
    amd_umc = { include = "amd-umc" },
  },
}
