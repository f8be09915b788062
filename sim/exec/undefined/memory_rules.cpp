// The rules of loads, stores and atomics.
#include <array>

#include "sim/exec/spaces/access.h"
#include "sim/exec/undefined/places.h"
#include "sim/exec/undefined/rule.h"

namespace tilecheck::exec::undefined {
namespace {

constexpr unsigned most_registers = 8;

// A rule's data_operands is the number of registers that a lane's bytes are divided among.
unsigned register_bytes(const Rule& rule) { return rule.footprint.bytes / rule.data_operands; }

// Checks the address, and the operands outside [first_data, end_of_data) that are read.
void check_addresses(const Step& step, unsigned first_data, unsigned end_of_data) {
  for (unsigned operand = step.op.info->writes; operand < operand_count(step); ++operand) {
    if (operand < first_data) check_operand(step, operand, Use::address);
    if (operand >= end_of_data) check_operand(step, operand, Use::operand);
  }
}

Place place_of_lane(const Step& step, const Footprint& footprint, unsigned lane) {
  const unsigned operand = footprint.address_operand;
  const std::uint64_t address =
      step.op.info->storage[operand] == Storage::word
          ? static_cast<std::uint32_t>(step.get<std::uint32_t>(operand, lane) + step.op.immediate)
          : step.get<std::uint64_t>(operand, lane) + step.op.immediate;
  return place_of(step.warp, footprint.space, lane, address, footprint.bytes);
}

void load(const Step& step, const Rule& rule) {
  const unsigned count = rule.data_operands;
  const unsigned bytes = register_bytes(rule);
  check_addresses(step, count + 1, count + 1);
  const Footprint& footprint = rule.footprint;
  const auto addresses = addresses_of(step, count, footprint.space, step.op.immediate);
  if (for_each_range(step.warp, footprint.space, addresses.data(), {}, step.lanes, footprint.bytes,
                     [](const ShadowBytes& shadow, std::uint64_t offset, std::uint64_t size) {
                       return shadow.is_defined(offset, size);
                     })) {
    for (unsigned i = 0; i < count; ++i) write_shadows(step, i, Shadow{});
    return;
  }
  const Accessor accessor{step.warp, step.op.site};
  std::array<LaneShadows, 4> loaded;
  for_each_lane(step.lanes, [&](unsigned lane) {
    const Place place = place_of_lane(step, rule.footprint, lane);
    for (unsigned i = 0; i < count; ++i) {
      loaded[i].add(lane_bit(lane), accessor.read(place + i * bytes, bytes));
    }
  });
  for (unsigned i = 0; i < count; ++i) write_shadows(step, i, loaded[i]);
}

// The variant is the first operand that is stored.
void store(const Step& step, const Rule& rule) {
  const unsigned count = rule.data_operands;
  const unsigned bytes = register_bytes(rule);
  check_addresses(step, rule.variant, rule.variant + count);
  const Accessor accessor{step.warp, step.op.site};
  for_each_lane(step.lanes, [&](unsigned lane) {
    const Place place = place_of_lane(step, rule.footprint, lane);
    std::array<Shadow, 4> stored;
    // Structs are copied in pieces that each hold some of a member, or else byte by byte.
    bool as_struct = rule.width == 8;
    for (unsigned i = 0; i < count; ++i) {
      stored[i] = shadows_of(step, rule.variant + i).at(lane).field(0, 8 * bytes);
      as_struct |= stored[i].bits != low_bits(8 * bytes);
    }
    for (unsigned i = 0; i < count; ++i) {
      accessor.write(place + i * bytes, bytes, stored[i], as_struct);
    }
  });
}

enum class Update : std::uint8_t { exchange, compare, bit_and, bit_or, arithmetic, pairs };

// `value` is the operand's, and `operand` its shadow.
Shadow updated(Update update, Shadow old, const Shadow& operand, std::uint64_t value) {
  if (update == Update::exchange) return operand;
  if (update == Update::bit_and) old.bits &= value;
  if (update == Update::bit_or) old.bits &= ~value;
  old |= operand;
  if (update == Update::bit_and || update == Update::bit_or) return old.spread(old.bits);
  if (update != Update::pairs) return old.spread();
  Shadow pair = old.field(0, 16).spread(0xFFFF);
  return pair |= old.field(16, 16).spread(0xFFFF0000);
}

// Lanes take effect in ascending order. `result_width` is the number of its addresses.
void update_atomically(const Step& step, const Rule& rule) {
  const auto update = static_cast<Update>(rule.variant);
  const unsigned count = rule.data_operands;
  const unsigned bytes = register_bytes(rule);
  const unsigned results = step.op.info->writes;
  const unsigned first = results + rule.result_width;
  check_addresses(step, first, first + count * (update == Update::compare ? 2 : 1));
  const Accessor accessor{step.warp, step.op.site};
  std::array<LaneShadows, most_registers> found;
  for_each_lane(step.lanes, [&](unsigned lane) {
    const Place place = place_of_lane(step, rule.footprint, lane);
    for (unsigned i = 0; i < count; ++i) {
      const Shadow old = accessor.read(place + i * bytes, bytes);
      Shadow operand = shadows_of(step, first + i).at(lane);
      if (update == Update::compare) operand |= shadows_of(step, first + count + i).at(lane);
      const std::uint64_t value = bytes == 8 ? step.get<std::uint64_t>(first + i, lane)
                                             : step.get<std::uint32_t>(first + i, lane);
      found[i].add(lane_bit(lane), old);
      accessor.write(place + i * bytes, bytes,
                     updated(update, old, operand.field(0, 8 * bytes), value));
    }
  });
  for (unsigned i = 0; i < results; ++i) write_shadows(step, i, found[i]);
}

// Operands: target, source, the bytes to read, and a cache policy. track_thread_copy moves the
// shadows.
void check_thread_copy(const Step& step, const Rule& /*rule*/) {
  LaneMask reading = 0;
  for_each_lane(step.lanes, [&](unsigned lane) {
    if (step.get<std::uint32_t>(2, lane) != 0) reading |= lane_bit(lane);
  });
  check_operand(step, 0, Use::address);
  check_operand(step, 1, Use::address, reading);
  for (unsigned operand = 2; operand < operand_count(step); ++operand) {
    check_operand(step, operand, Use::operand);
  }
}

std::uint8_t narrow(std::size_t count) { return static_cast<std::uint8_t>(count); }

Rule for_transfer(const Subject& subject) {
  const Draft& draft = subject.draft;
  const auto& request = *static_cast<const AccessRequest*>(draft.details.get());
  const bool is_strong = request.mode.order != events::Order::weak;
  const Footprint footprint{request.space, narrow(request.bytes), narrow(draft.writes), is_strong};
  if (draft.writes != 0) {
    return {.apply = load,
            .kind = Rule::Kind::reads_memory,
            .is_harmless = !is_strong,
            .data_operands = narrow(draft.writes),
            .footprint = footprint};
  }
  const unsigned register_size = bytes_of(subject.storage_of(1)) / warp_size;
  return {.apply = store,
          .kind = Rule::Kind::writes_memory,
          .variant = 1,
          .data_operands = narrow(std::max(request.bytes / register_size, 1U)),
          .width = narrow(ptx::bits_of(subject.spelling.last_type())),
          .footprint = footprint};
}

Update update_of(const Spelling& spelling) {
  if (spelling.has("exch")) return Update::exchange;
  if (spelling.has("cas")) return Update::compare;
  if (spelling.has("and")) return Update::bit_and;
  if (spelling.has("or")) return Update::bit_or;
  return spelling.has("f16x2") || spelling.has("bf16x2") ? Update::pairs : Update::arithmetic;
}

// Also for st.async and red.async, whose address is followed by an mbarrier's.
Rule for_update(const Subject& subject) {
  const Spelling& spelling = subject.spelling;
  const bool to_peer = spelling.has("async");
  const unsigned bits = ptx::bits_of(spelling.last_type());
  Rule rule{.apply = update_atomically,
            .kind = Rule::Kind::reads_memory,
            .variant = static_cast<std::uint8_t>(update_of(spelling)),
            .data_operands = narrow(bits == 128 ? 2 : spelling.vector_length()),
            .result_width = narrow(to_peer ? 2 : 1),
            .footprint = {spelling.space(), narrow(bits / 8 * spelling.vector_length()),
                          narrow(subject.draft.writes), !to_peer}};
  if (spelling.is({"st"})) {
    rule.apply = store;
    rule.kind = Rule::Kind::writes_memory;
    rule.variant = 2;
  }
  return rule;
}

}  // namespace

Rule rule_for_memory(const Subject& subject) {
  const Spelling& spelling = subject.spelling;
  // Ops with fewer operands are calls, markers, or stop the launch.
  if (subject.draft.operands.size() < 2) return {};
  if (spelling.is({"atom", "red"}) || (spelling.is({"st"}) && spelling.has("async"))) {
    return for_update(subject);
  }
  if (spelling.is({"ld", "ldu", "st", "call", "ret"})) return for_transfer(subject);
  if (spelling.is({"cp"}) && (spelling.has("ca") || spelling.has("cg"))) {
    return {.apply = check_thread_copy};
  }
  return {};
}

}  // namespace tilecheck::exec::undefined
