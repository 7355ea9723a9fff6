return {
  name = "Arrow Lake",
  cpuids = { "GenuineIntel-6-C[56]" },
  pmus = {
    cpu_core = { include = "lion-cove" },
    cpu_atom = { include = "skymont" },
    cpu_lowpower = { include = "crestmont" },
  },
}
