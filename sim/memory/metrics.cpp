#include "sim/memory/metrics.h"

#include <array>

#include "sim/memory/line.h"

namespace tilecheck::memory {
namespace {

template <std::uint64_t Counters::* Count, unsigned Scale = 1>
double value_of(const Counters& counters) {
  return static_cast<double>(counters.*Count * Scale);
}

double hit_rate(const Counters& counters) {
  if (counters.l2_lookups == 0) return 0;
  return value_of<&Counters::l2_hits, 100>(counters) / value_of<&Counters::l2_lookups>(counters);
}

constexpr std::array<Metric, 8> metrics{{
    {"dram__bytes_read.sum", "byte", "Bytes read from DRAM",
     value_of<&Counters::dram_reads, sector_bytes>, "DRAM read"},
    {"dram__bytes_write.sum", "byte", "Bytes written to DRAM",
     value_of<&Counters::dram_writes, sector_bytes>, "DRAM write"},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", "",
     "Bank conflicts of shared loads", value_of<&Counters::shared_load_conflicts>, "Conflicts"},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "sector",
     "Sectors that global loads ask of L1", value_of<&Counters::global_loads>, "L1 loads"},
    {"lts__t_sector_hit_rate.pct", "%", "L2 hit rate, over both partitions' lookups", hit_rate,
     "L2 hits"},
    {"lts__t_sectors_srcunit_ltcfabric.sum", "sector", "Sectors between L2's partitions",
     value_of<&Counters::fabric>, "Fabric"},
    {"lts__t_sectors_srcunit_tex_op_read.sum", "sector", "L2 sectors read by the SMs",
     value_of<&Counters::l2_reads>, "L2 read"},
    {"lts__t_sectors_srcunit_tex_op_write.sum", "sector", "L2 sectors written by the SMs",
     value_of<&Counters::l2_writes>, "L2 write"},
}};

}  // namespace

std::span<const Metric> all_metrics() { return metrics; }

std::map<std::string, double> metrics_of(const Counters& counters) {
  std::map<std::string, double> values;
  for (const Metric& metric : metrics) values.emplace(metric.name, metric.value(counters));
  return values;
}

}  // namespace tilecheck::memory
