return {
  name = "Neoverse V2",
  cpuids = { "0x410fd4f0" },
  pmus = { core = { include = "neoverse-n2", slots = 8 } },
}
