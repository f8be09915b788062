#!/usr/bin/env bash
# Usage: measure.sh all|none PROGRAM [METRIC,...] >PROGRAM.DEVICE.csv
# On a machine with a GPU, has Nsight Compute measure a probe program under that cache control.
set -euo pipefail
metrics=dram__bytes_read.sum,dram__bytes_write.sum,lts__t_sector_hit_rate.pct
metrics+=,lts__t_sectors_srcunit_tex_op_read.sum,lts__t_sectors_srcunit_tex_op_write.sum
metrics+=,lts__t_sectors_srcunit_ltcfabric.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum
metrics+=,l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum${3:+,$3}
[[ $1 == all ]] && replay=kernel || replay=application

ncu --clock-control none --cache-control "$1" --replay-mode "$replay" --csv --page raw \
  --print-units base --metrics "$metrics" "$2" | python3 "$(dirname "$0")/keep_metrics.py"
