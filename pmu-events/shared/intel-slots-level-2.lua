-- Intel's large cores from Alder Lake on, which also have level 2 in hardware.
return {
  include = "intel-slots",
  events = { ["EXE_ACTIVITY.BOUND_ON_LOADS"] = "event=0xa6,umask=0x21,cmask=5" },
  formulas = {
    tma_branch_mispredicts = [[topdown\-br\-mispredict / tma_info_accounted_slots]],
    tma_memory_bound = [[topdown\-mem\-bound / tma_info_accounted_slots]],
    tma_heavy_operations = [[topdown\-heavy\-ops / tma_info_accounted_slots]],
    frontend_stalled_cycles = "IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE / CPU_CLK_UNHALTED.THREAD",
    memory_stalled_cycles = "EXE_ACTIVITY.BOUND_ON_LOADS / CPU_CLK_UNHALTED.THREAD",
  },
}
