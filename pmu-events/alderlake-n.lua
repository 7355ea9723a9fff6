return {
  name = "Alder Lake-N",
  cpuids = { "GenuineIntel-6-BE" },
  pmus = { core = { include = "gracemont" } },
}
