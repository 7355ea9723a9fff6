-- The large core of Alder Lake and Sapphire Rapids. Raptor Cove and Redwood Cove count in the same way.
return {
  include = "intel-slots-level-2",
  counters = { general = 8, fixed = 4 },
  events = {
    ["IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE"] = "event=0x9c,umask=0x01,cmask=6",
    ["INT_MISC.UOP_DROPPING"] = "event=0xad,umask=0x10",
  },
  formulas = {
    tma_fetch_latency = [[topdown\-fetch\-lat / tma_info_accounted_slots]]
      .. " - INT_MISC.UOP_DROPPING / tma_info_thread_slots",
  },
}
