return {
  name = "Sapphire Rapids",
  cpuids = { "GenuineIntel-6-8F" },
  pmus = { core = { include = "golden-cove" } },
}
