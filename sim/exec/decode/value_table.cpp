#include "sim/exec/decode/value_table.h"

#include "sim/exec/decode/special_registers.h"

namespace tilecheck::exec {

bool ValueInfo::is_launch_constant() const {
  if (origin == ValueOrigin::special) return special_registers()[bits].varies == Varies::by_launch;
  return origin == ValueOrigin::literal || origin == ValueOrigin::parameter ||
         origin == ValueOrigin::hoisted;
}

Value ValueTable::intern(const ValueInfo& info) {
  const auto [entry, is_new] = interned_.try_emplace({info.storage, info.origin, info.bits});
  if (is_new) entry->second = add(info);
  return entry->second;
}

}  // namespace tilecheck::exec
