#!/usr/bin/env bash
# Usage: measure.sh PREFIX HEADLINE [TOKENS]
# On a machine with a GPU, has Nsight Compute profile the program built from headline.cpp. Writes
# its table to PREFIX.csv, and the command, card and driver to PREFIX.about.
set -euo pipefail
prefix=$1
shift
metrics=(
  gpu__time_duration.sum
  dram__bytes_read.sum
  dram__bytes_write.sum
  lts__t_sectors_srcunit_tex_op_read.sum
  lts__t_sectors_srcunit_tex_op_write.sum
  lts__t_sectors_srcunit_ltcfabric.sum
  lts__t_sector_hit_rate.pct
  l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum
  l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum
)
profile=(ncu --clock-control none --cache-control all --csv --page raw --print-units base
  --metrics "$(IFS=, && echo "${metrics[*]}")" "$@")

"${profile[@]}" | grep -v '^==' >"$prefix.csv"
{
  echo "command: ${profile[*]}"
  echo "card: $(nvidia-smi --id=0 --query-gpu=name --format=csv,noheader)"
  echo "driver: $(nvidia-smi --id=0 --query-gpu=driver_version --format=csv,noheader)"
  echo "profiler: $(ncu --version | tail -n 1)"
} >"$prefix.about"
