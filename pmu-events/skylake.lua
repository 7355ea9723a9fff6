-- Also Kaby Lake, Coffee Lake and Comet Lake.
return {
  name = "Skylake",
  cpuids = { "GenuineIntel-6-[45]E", "GenuineIntel-6-[89]E", "GenuineIntel-6-A[56]" },
  pmus = {
    core = { include = "skylake" },
    uncore_arb = { include = "intel-arb" },
  },
}
