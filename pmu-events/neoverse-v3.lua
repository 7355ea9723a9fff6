return {
  name = "Neoverse V3",
  cpuids = { "0x410fd830", "0x410fd840" },
  pmus = { core = { include = "neoverse-n3", slots = 10 } },
}
