local pipeline = require "lupe.pmu-events.shared.amd-pipeline"

return {
  name = "Zen 4",
  cpuids = { "AuthenticAMD-25-[136-9A-F]?" },
  pmus = {
    core = {
      include = { pipeline(6, "resyncs_or_nc_redirects", "_", "_") },
      events = { resyncs_or_nc_redirects = "event=0x96" },
    },
    amd_umc = { include = "amd-umc" },
  },
}
