return {
  name = "Neoverse N2",
  cpuids = { "0x410fd490" },
  pmus = { core = { include = "neoverse-n2", slots = 5 } },
}
