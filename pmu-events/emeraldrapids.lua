return {
  name = "Emerald Rapids",
  cpuids = { "GenuineIntel-6-CF" },
  pmus = { core = { include = "golden-cove" } },
}
