// Residency in words.
#pragma once

#include <cstdint>
#include <string>

#include "traces/residency/residency.h"

namespace tilecheck::traces {

// "512 B", "1.5 KiB", "586 MiB".
std::string in_binary_units(std::uint64_t bytes);

// Such as "B is read 6.1 times from DRAM: A evicts it between uses, which lie 70.7 MiB apart."
std::string sentence_for(const Residency& residency, const TensorUse& use);

// "A (30 MiB), B (2 MiB)": the three that evicted the most of it.
std::string evictors_of(const Residency& residency, const TensorUse& use);

// For each launch, a sentence and a row for each tensor.
std::string residency_table(const Residency& residency);

}  // namespace tilecheck::traces
