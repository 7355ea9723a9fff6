return {
  name = "Neoverse N3",
  cpuids = { "0x410fd8e0" },
  pmus = { core = { include = "neoverse-n3", slots = 5 } },
}
