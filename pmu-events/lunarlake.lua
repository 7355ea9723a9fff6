return {
  name = "Lunar Lake",
  cpuids = { "GenuineIntel-6-BD" },
  pmus = {
    cpu_core = { include = "lion-cove" },
    cpu_atom = { include = "skymont" },
  },
}
