// st.async and red.async: values from registers go to a block of the cluster, and signal it.
#include <cstring>

#include "sim/exec/instructions/async/copy_engine.h"
#include "sim/exec/instructions/async/modifiers.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

struct StoreForm {
  AddressSpace space;
  Combine combine;
  unsigned elements;
};
enum StoreOperand : std::uint8_t { target, barrier, first_value };

template <class Word>
void store(const Step& step) {
  const auto& form = step.details<StoreForm>();
  for_each_lane(step.lanes, [&](unsigned lane) {
    std::array<std::byte, chunk_bytes> values{};
    for (unsigned i = 0; i < form.elements; ++i) {
      std::memcpy(&values[i * sizeof(Word)], step.in<Word>(first_value + i) + lane, sizeof(Word));
    }
    issue_peer_store({Origin(step, lane_bit(lane)), form.space,
                      step.get<std::uint64_t>(target, lane), step.get<std::uint64_t>(barrier, lane),
                      static_cast<std::uint32_t>(form.elements * sizeof(Word)), form.combine},
                     values);
  });
}

void decode(Decoder& d, ptx::Type type, Combine combine) {
  take_order_and_scope(d);
  take_required(d, completes_on_barrier);
  d.expect_operands(3);
  const StoreForm form{d.take_space(), combine, d.take_vector_length()};
  const unsigned bits = ptx::bits_of(type);
  if ((bits != 32 && bits != 64) || form.elements * bits > 8 * chunk_bytes) {
    Decoder::unsupported("it must store up to 16 bytes, in elements of 32 or 64 bits");
  }
  std::vector<Value> reads = d.read_vector(d.operand(1), type, form.elements);
  reads.insert(reads.begin(), {d.address_value(d.operand(0), form.space),
                               d.address_value(d.operand(2), form.space)});
  d.emit(bits == 32 ? handler<store<std::uint32_t>> : handler<store<std::uint64_t>>, {}, reads)
      .attach(form);
}

void decode_reduction(Decoder& d) {
  const ptx::Type type = d.take_type();
  decode(d, type, take_reduction(d, type));
}

constexpr std::string_view note = "Not the forms for global memory, which sm_90 lacks";

constexpr InstructionRow rows[] = {
    {"st.async", [](Decoder& d) { decode(d, d.take_type(), Combine{}); }, note},
    {"red.async", decode_reduction, note},
};

}  // namespace

InstructionFamily peer_store_instructions() { return {"Asynchronous stores to peers", rows}; }

}  // namespace tilecheck::exec
