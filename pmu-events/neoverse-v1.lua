return {
  name = "Neoverse V1",
  cpuids = { "0x410fd400" },
  pmus = {
    core = {
      include = "neoverse",
      slots = 8,
      events = { BR_MIS_PRED = "event=0x10" },
      formulas = {
        frontend_bound = "STALL_SLOT_FRONTEND / total_slots - 4 * BR_MIS_PRED / CPU_CYCLES",
        bad_speculation = "(1 - OP_RETIRED / OP_SPEC) * issued_share + 4 * BR_MIS_PRED / CPU_CYCLES",
      },
    },
  },
}
