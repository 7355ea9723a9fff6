return {
  name = "Raptor Lake",
  cpuids = { "GenuineIntel-6-B[7AF]" },
  pmus = {
    cpu_core = { include = "golden-cove" },
    cpu_atom = { include = "gracemont" },
  },
}
