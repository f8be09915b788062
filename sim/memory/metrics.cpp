#include "sim/memory/metrics.h"

#include <array>

#include "sim/memory/line.h"

namespace tilecheck::memory {
namespace {

template <std::uint64_t L2Counters::* Count, unsigned Scale = 1>
double of_l2(const Counters& counters) {
  return static_cast<double>(counters.l2.*Count * Scale);
}

template <std::uint64_t Counters::* Count>
double of_sms(const Counters& counters) {
  return static_cast<double>(counters.*Count);
}

double hit_rate(const Counters& counters) {
  if (counters.l2.lookups == 0) return 0;
  return of_l2<&L2Counters::hits, 100>(counters) / of_l2<&L2Counters::lookups>(counters);
}

constexpr std::array<Metric, 8> metrics{{
    {"dram__bytes_read.sum", "byte", "Bytes read from DRAM",
     of_l2<&L2Counters::dram_reads, sector_bytes>},
    {"dram__bytes_write.sum", "byte", "Bytes written to DRAM",
     of_l2<&L2Counters::dram_writes, sector_bytes>},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", "",
     "Bank conflicts of shared loads", of_sms<&Counters::shared_load_conflicts>},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "sector",
     "Sectors that global loads ask of L1", of_sms<&Counters::global_loads>},
    {"lts__t_sector_hit_rate.pct", "%", "L2 hit rate, over both partitions' lookups", hit_rate},
    {"lts__t_sectors_srcunit_ltcfabric.sum", "sector", "Sectors between L2's partitions",
     of_l2<&L2Counters::fabric>},
    {"lts__t_sectors_srcunit_tex_op_read.sum", "sector", "L2 sectors read by the SMs",
     of_l2<&L2Counters::reads>},
    {"lts__t_sectors_srcunit_tex_op_write.sum", "sector", "L2 sectors written by the SMs",
     of_l2<&L2Counters::writes>},
}};

}  // namespace

std::span<const Metric> all_metrics() { return metrics; }

}  // namespace tilecheck::memory
