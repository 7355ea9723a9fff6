return {
  name = "Alder Lake",
  cpuids = { "GenuineIntel-6-9[7A]" },
  pmus = {
    cpu_core = { include = "golden-cove" },
    cpu_atom = { include = "gracemont" },
  },
}
