// wmma.load and wmma.store, as the accesses that an H100 makes for them.
#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/instructions/tensor/decode.h"
#include "sim/exec/instructions/tensor/wmma_fragment.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/undefined/matrix_rules.h"

namespace tilecheck::exec::tensor {
namespace {

using events::AccessKind;
using ptx::Type;

struct Transfer {
  WmmaFragment fragment;
  AccessKind kind;
  AddressSpace space;
  bool along;  // the fragment's lines are contiguous in memory
  bool as_ldmatrix;

  [[nodiscard]] bool loads() const { return kind == AccessKind::load; }
  // Elements of a row in memory, or of a column if it is column-major.
  [[nodiscard]] unsigned leading() const { return along ? fragment.positions : fragment.lines; }
  [[nodiscard]] unsigned run_bytes() const { return fragment.run * fragment.element_bits / 8; }
};

// The bytes of one piece, lane after lane.
using PieceBytes = std::array<std::uint32_t, 4 * warp_size>;

// One execution. Operands: the registers of a load; the address and stride; the registers of a
// store.
class Mover {
 public:
  explicit Mover(const Step& step)
      : step_(step),
        transfer_(step.details<Transfer>()),
        fragment_(transfer_.fragment),
        first_read_(transfer_.loads() ? fragment_.registers() : 0),
        bases_(addresses_of(step, first_read_, transfer_.space, step.op.immediate)) {
    // PTX wants both the same in all lanes. On an H100 each lane uses its own, and so it does here.
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      pitches_[lane] = bytes_of(step.get<std::uint32_t>(first_read_ + 1, lane));
    }
  }

  // The CUDA manual asks for 16-byte strides and PTX for the size of a fragment. Both allow this.
  void check_alignment() const {
    const std::uint64_t alignment =
        std::min<std::uint64_t>(bytes_of(transfer_.leading()), core_row_bytes);
    if ((bases_[0] | pitches_[0]) % alignment == 0) return;
    const std::string message = fmt::format(
        "a wmma matrix's address and stride must be multiples of {} bytes, but they are {:#x} and "
        "{} bytes",
        alignment, bases_[0], pitches_[0]);
    if (transfer_.as_ldmatrix) {
      trap(step_.warp, step_.op.site, all_lanes, FaultKind::misaligned, message,
           Trap::misaligned_address);
    }
    report_fault(step_.warp, step_.op.site, all_lanes, FaultKind::misaligned, message);
  }

  void move_piece(unsigned index) const {
    const unsigned first = index * fragment_.registers_per_piece;
    alignas(64) PieceBytes bytes;
    if (!transfer_.loads()) read_registers(2 + first, bytes);
    access_piece(fragment_.pieces[index], bytes);
    if (transfer_.loads()) write_registers(first, bytes);
  }

 private:
  [[nodiscard]] std::uint64_t bytes_of(std::uint64_t elements) const {
    return elements * fragment_.element_bits / 8;
  }

  void access_piece(FragmentPiece piece, PieceBytes& words) const {
    auto* const bytes = reinterpret_cast<std::byte*>(words.data());
    const unsigned run = fragment_.run;
    const unsigned run_bytes = transfer_.run_bytes();
    if (transfer_.along) {
      access(bytes, run_bytes, [&](unsigned lane) {
        return std::pair{piece.line + lane / 4, piece.position + lane % 4 * run};
      });
    } else if (fragment_.element_bits == 16) {
      // Pairs move along memory's rows, and the registers are transposed.
      const auto transpose = [&] { store_core(transposed(load_core(words.data())), words.data()); };
      if (!transfer_.loads()) transpose();
      access(bytes, run_bytes, [&](unsigned lane) {
        return std::pair{piece.position + lane / 4, piece.line + lane % 4 * run};
      });
      if (transfer_.loads()) transpose();
    } else {
      for (unsigned i = 0; i < run; ++i) {
        access(bytes + bytes_of(i), run_bytes / run, [&](unsigned lane) {
          return std::pair{piece.position + lane % 4 * run + i, piece.line + lane / 4};
        });
      }
    }
  }

  // place(lane) gives a row in memory, and an element of it.
  template <class Place>
  void access(std::byte* values, unsigned size, Place place) const {
    Lanes<std::uint64_t> addresses;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const auto [row, element] = place(lane);
      addresses[lane] = bases_[lane] + row * pitches_[lane] + bytes_of(element);
    }
    access(values, size, addresses);
  }

  void access(std::byte* values, unsigned size, const Lanes<std::uint64_t>& addresses) const {
    Lanes<std::byte*> hosts;
    const AccessRequest request{
        step_.op.site, transfer_.space, {.kind = transfer_.kind}, size, size};
    const LaneMask valid = resolve_lanes(step_.warp, request, all_lanes, addresses.data(), hosts);
    note_meeting(step_);
    for (unsigned lane = 0; lane < warp_size; ++lane, values += transfer_.run_bytes()) {
      if ((valid & lane_bit(lane)) == 0) {
        std::memset(values, 0, size);
      } else if (transfer_.loads()) {
        copy(values, hosts[lane], size);
      } else {
        copy(hosts[lane], values, size);
      }
    }
  }

  static void copy(void* to, const void* from, unsigned size) {
    size == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, size);
  }

  [[nodiscard]] unsigned register_bytes() const { return fragment_.element_bits == 64 ? 8 : 4; }

  void read_registers(unsigned first, PieceBytes& words) const {
    for_each_register(words, [&](unsigned r, unsigned lane, std::byte* value) {
      copy(value, step_.in<std::byte>(first + r) + lane * register_bytes(), register_bytes());
    });
  }

  void write_registers(unsigned first, PieceBytes& words) const {
    for_each_register(words, [&](unsigned r, unsigned lane, const std::byte* value) {
      copy(step_.out<std::byte>(first + r) + lane * register_bytes(), value, register_bytes());
    });
  }

  template <class Visit>
  void for_each_register(PieceBytes& words, Visit visit) const {
    auto* const bytes = reinterpret_cast<std::byte*>(words.data());
    for (unsigned r = 0; r < fragment_.registers_per_piece; ++r) {
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        visit(r, lane, bytes + lane * transfer_.run_bytes() + r * register_bytes());
      }
    }
  }

  const Step& step_;
  const Transfer& transfer_;
  const WmmaFragment& fragment_;
  unsigned first_read_;
  Lanes<std::uint64_t> bases_;
  Lanes<std::uint64_t> pitches_;
};

void move_fragment(const Step& step) {
  if (!has_whole_warp(step)) return;
  const Mover mover(step);
  mover.check_alignment();
  if (undefined::is_tracked(step.warp)) {
    const auto& transfer = step.details<Transfer>();
    undefined::track_fragment(step, transfer.fragment, transfer.space, transfer.along);
  }
  for (unsigned i = 0; i < step.details<Transfer>().fragment.pieces.size(); ++i)
    mover.move_piece(i);
}

void decode_transfer(Decoder& decoder, AccessKind kind, Matrix matrix) {
  decoder.require_convergence();
  const Shape shape = take_shape(decoder);
  const bool row_major = take_row_major(decoder);
  const AddressSpace space = decoder.take_space();
  const Type type = decoder.take_type();
  const WmmaFragment fragment(matrix, shape, type);
  const bool along = row_major == fragment.lines_are_rows;
  const unsigned bits = fragment.element_bits;
  if (bits < 8 && !along) refuse_shape(shape);
  if (space != AddressSpace::generic && space != AddressSpace::global &&
      space != AddressSpace::shared) {
    Decoder::unsupported("matrices outside global and shared memory");
  }
  const bool as_ldmatrix = space == AddressSpace::shared && matrix != Matrix::sum &&
                           (bits == 16 || (bits < 16 && along));
  const Transfer transfer{fragment, kind, space, along, as_ldmatrix};

  if (decoder.operand_count() != 2) decoder.expect_operands(3);
  const Address address = decoder.address(decoder.operand(transfer.loads() ? 1 : 0), space);
  std::vector<Value> reads{address.base, decoder.operand_count() == 3
                                             ? decoder.read(2, Type::u32)
                                             : decoder.constant(Storage::word, transfer.leading())};
  std::vector<Value> named;
  if (transfer.loads()) {
    named = decoder.write_vector(decoder.operand(0), register_type(type), fragment.named_registers);
  } else {
    const auto values =
        decoder.read_vector(decoder.operand(1), register_type(type), fragment.registers());
    reads.insert(reads.end(), values.begin(), values.end());
  }
  const unsigned written = transfer.loads() ? fragment.registers() : 0;
  decoder.emit(handler<move_fragment>, {named.begin(), named.begin() + written}, reads)
      .attach(transfer)
      .with_immediate(address.offset);
  for (std::size_t r = written; r < named.size(); ++r)
    decoder.emit_copy(named[r], named[r - written]);
}

}  // namespace

void decode_wmma_load(Decoder& decoder) {
  const auto matrix =
      decoder.take_choice<Matrix>({{"a", Matrix::a}, {"b", Matrix::b}, {"c", Matrix::sum}});
  if (!matrix) Decoder::unsupported("it lacks .a, .b or .c");
  decode_transfer(decoder, AccessKind::load, *matrix);
}

void decode_wmma_store(Decoder& decoder) {
  decode_transfer(decoder, AccessKind::store, Matrix::sum);
}

}  // namespace tilecheck::exec::tensor
