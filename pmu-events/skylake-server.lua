-- Also Cascade Lake and Cooper Lake.
return {
  name = "Skylake server",
  cpuids = { "GenuineIntel-6-55" },
  pmus = { core = { include = "skylake" } },
}
