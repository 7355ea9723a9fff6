-- Intel's large cores from Ice Lake on, which divide their slots among the categories in hardware.
return {
  include = "intel-p-core",
  events = { ["TOPDOWN.SLOTS"] = "event=0x00,umask=0x04" },
  metrics = {
    {
      name = "tma_info_accounted_slots",
      description = "The sum of the four categories, which rounding keeps from being exactly the slots",
      expr = [[topdown\-retiring + topdown\-bad\-spec + topdown\-fe\-bound + topdown\-be\-bound]],
    },
  },
  formulas = {
    tma_frontend_bound = [[topdown\-fe\-bound / tma_info_accounted_slots]]
      .. " - INT_MISC.UOP_DROPPING / tma_info_thread_slots",
    tma_backend_bound = [[topdown\-be\-bound / tma_info_accounted_slots]],
    tma_retiring = [[topdown\-retiring / tma_info_accounted_slots]],
  },
}
