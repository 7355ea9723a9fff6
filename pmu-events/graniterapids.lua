return {
  name = "Granite Rapids",
  cpuids = { "GenuineIntel-6-A[DE]" },
  pmus = { core = { include = "golden-cove" } },
}
