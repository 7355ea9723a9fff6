-- The large core of Lunar Lake and Arrow Lake, whose categories need no correction.
return {
  include = "intel-slots-level-2",
  counters = { general = 10, fixed = 4 },
  events = { ["IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE"] = "event=0x9c,umask=0x01,cmask=8" },
  formulas = {
    tma_frontend_bound = [[topdown\-fe\-bound / tma_info_accounted_slots]],
    tma_fetch_latency = [[topdown\-fetch\-lat / tma_info_accounted_slots]],
    tma_bad_speculation = [[topdown\-bad\-spec / tma_info_accounted_slots]],
  },
}
