-- Also Arrow Lake-U, which has the same cores.
return {
  name = "Meteor Lake",
  cpuids = { "GenuineIntel-6-A[AC]", "GenuineIntel-6-B5" },
  pmus = {
    cpu_core = { include = "golden-cove" },
    cpu_atom = { include = "crestmont" },
  },
}
