return {
  name = "Tiger Lake",
  cpuids = { "GenuineIntel-6-8[CD]" },
  pmus = {
    core = { include = "sunny-cove" },
    uncore_arb = { include = "intel-arb" },
  },
}
