-- Also Grand Ridge.
return {
  name = "Sierra Forest",
  cpuids = { "GenuineIntel-6-AF", "GenuineIntel-6-B6" },
  pmus = { core = { include = "crestmont" } },
}
