-- Client and server, and Rocket Lake.
return {
  name = "Ice Lake",
  cpuids = { "GenuineIntel-6-7[DE]", "GenuineIntel-6-6[AC]", "GenuineIntel-6-A7" },
  pmus = { core = { include = "sunny-cove" } },
}
