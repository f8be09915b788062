// The rules of matrix products, and of the instructions that move their fragments. An undefined
// element of A spoils a row of D, one of B a column, and one of C only itself.
#include "sim/exec/undefined/matrix_rules.h"

#include <array>

#include "sim/exec/spaces/access.h"
#include "sim/exec/undefined/places.h"
#include "sim/exec/undefined/rule.h"

namespace tilecheck::exec::undefined {
namespace {

using tensor::core_row_bytes;
using tensor::core_rows;
using tensor::SharedMatrix;
using tensor::WarpProduct;

constexpr unsigned quad = 4;  // the lanes that hold one line of a register
constexpr unsigned warp_rows = 2 * core_rows;

// What is undefined in each row of A, or column of B.
template <std::size_t Count>
struct Lines {
  std::vector<Shadow> shadows;  // empty while all are defined

  void add(unsigned line, const Shadow& shadow) {
    if (!shadow) return;
    shadows.resize(Count);
    shadows[line] |= shadow.spread();
  }
  [[nodiscard]] Shadow at(unsigned line) const {
    return shadows.empty() ? Shadow{} : shadows[line];
  }

  // Eight lines from `first` on.
  void add_register(const Step& step, unsigned operand, unsigned first,
                    LaneMask lanes = all_lanes) {
    const LaneShadows& own = shadows_of(step, operand);
    const std::uint64_t held = bits_in(step.op.info->storage[operand]);
    for_each_lane(own.lanes() & lanes, [&](unsigned lane) {
      add(first + lane / quad, {own.at(lane).bits & held, own.at(lane).tag});
    });
  }

  void add_matrix(const Step& step, const SharedMatrix& matrix) {
    const ShadowBytes& shared = step.warp.block->shadow->shared;
    if (shared.all_defined()) return;
    const Accessor accessor{step.warp, step.op.site};
    for (unsigned i = 0; i < matrix.lines / core_rows; ++i) {
      for (unsigned j = 0; j < matrix.line_words / tensor::core_row_words; ++j) {
        const auto rows = matrix.rows_of(i, j);
        for (unsigned row = 0; row < core_rows; ++row) {
          const std::uint64_t offset = rows[row] - first_shared_offset;
          if (offset + core_row_bytes > shared.size() ||
              shared.is_defined(offset, core_row_bytes)) {
            continue;
          }
          const Place place =
              place_of(step.warp, AddressSpace::shared, 0, rows[row], core_row_bytes);
          for (unsigned element = 0; element < core_rows; ++element) {
            add(i * core_rows + (matrix.transposed ? element : row),
                accessor.read(place + 2 * element, 2));
          }
        }
      }
    }
  }
};
using Rows = Lines<4 * warp_rows>;
using Columns = Lines<tensor::max_columns>;

// Metadata that is undefined spoils both of the rows that its lanes stand for.
void add_metadata(const Step& step, const tensor::Sparsity& sparsity, unsigned operand,
                  unsigned first_row, Rows& rows) {
  if (sparsity.lanes == 0) return;
  const LaneMask holders =
      0x11111111 * (low_bits(sparsity.lanes) << sparsity.selector * sparsity.lanes);
  rows.add_register(step, operand, first_row, holders);
  rows.add_register(step, operand, first_row + core_rows, holders);
}

struct Sums {
  unsigned registers = 0;  // of D, and then as many of C
  bool are_halves = false;
  bool adds_c = true;
  unsigned first_row = 0;
};

// A lane has two neighbouring columns of every eight, in two rows: in four registers, or two pairs.
void write_sums(const Step& step, const Sums& sums, const Rows& rows, const Columns& columns) {
  const bool factors_are_defined = rows.shadows.empty() && columns.shadows.empty();
  if (factors_are_defined && shadow_of(step.warp).registers.all_defined()) return;
  const unsigned width = sums.are_halves ? 16 : 64;
  const unsigned elements = sums.are_halves ? 2 : 1;
  const auto bits_of_element = [&](unsigned i) { return low_bits(width) << (i * 16); };
  // All are read before any is written, since D may take the places of C in another order.
  std::vector<LaneShadows> results(sums.registers);
  for (unsigned r = 0; r < sums.registers; ++r) {
    const std::uint64_t held = bits_in(step.op.info->storage[r]);
    shadows_of(step, sums.registers + r)
        .for_each(sums.adds_c ? all_lanes : 0, [&](LaneMask lanes, const Shadow& c) {
          for (unsigned i = 0; i < elements; ++i) {
            const std::uint64_t bits = bits_of_element(i);
            results[r].add(lanes, Shadow{c.bits & held & bits, c.tag}.spread(bits));
          }
        });
    for (unsigned lane = 0; lane < warp_size && !factors_are_defined; ++lane) {
      Shadow sum;
      for (unsigned i = 0; i < elements; ++i) {
        const unsigned index = r * elements + i;
        Shadow factors = rows.at(sums.first_row + index / 2 % 2 * core_rows + lane / quad);
        factors |= columns.at(index / 4 * 8 + lane % quad * 2 + index % 2);
        sum |= factors.spread(bits_of_element(i));
      }
      results[r].add(lane_bit(lane), sum);
    }
  }
  for (unsigned r = 0; r < sums.registers; ++r) write_shadows(step, r, results[r]);
}

// Operands: D, C, A, B, metadata.
void multiply(const Step& step, const Rule& /*rule*/) {
  const auto& product = step.details<WarpProduct>();
  unsigned operand = 2 * product.sum_registers();
  Rows rows;
  Columns columns;
  for (unsigned r = 0; r < tensor::a_registers; ++r) {
    rows.add_register(step, operand++, r % 2 * core_rows);
  }
  for (unsigned r = 0; r < product.b_words() / tensor::core_row_words; ++r) {
    columns.add_register(step, operand++, 0);
  }
  add_metadata(step, product.sparsity, operand, 0, rows);
  write_sums(step, {product.sum_registers(), product.format.sum == numerics::Sum::f16}, rows,
             columns);
}

// Operands: D, C, A, B. A has a register for every eight rows where B has one.
void multiply_f64(const Step& step, const Rule& /*rule*/) {
  const unsigned sums = step.op.info->writes;
  const unsigned halves = sums / 2;
  const unsigned end_of_a = operand_count(step) - (operand_count(step) - 2 * sums) / (halves + 1);
  Rows rows;
  Columns columns;
  for (unsigned operand = 2 * sums; operand < operand_count(step); ++operand) {
    operand < end_of_a ? rows.add_register(step, operand, operand % halves * core_rows)
                       : columns.add_register(step, operand, 0);
  }
  write_sums(step, {sums}, rows, columns);
}

// mma.m8n8k4 on f16 makes four products, each in eight lanes. Anything undefined spoils its own.
void multiply_quad_pairs(const Step& step, const Rule& /*rule*/) {
  LaneShadows result;
  for (unsigned operand = step.op.info->writes; operand < operand_count(step); ++operand) {
    const LaneShadows& shadows = shadows_of(step, operand);
    for_each_lane(shadows.lanes(), [&](unsigned lane) {
      result.add(0x000F000FU << (lane & 12), shadows.at(lane).field(0, 32).spread());
    });
  }
  for (unsigned r = 0; r < step.op.info->writes; ++r) write_shadows(step, r, result);
}

// wgmma's scale-d and descriptors.
void check_group_product(const Step& step, const Rule& /*rule*/) {
  for (unsigned operand = 2 * step.op.info->writes; operand < operand_count(step); ++operand) {
    const Storage storage = step.op.info->storage[operand];
    if (storage == Storage::word) continue;
    check_operand(step, operand, storage == Storage::predicate ? Use::operand : Use::address);
  }
}

void check_address_and_stride(const Step& step, const Rule& /*rule*/) {
  for (unsigned i = 0; i < 2; ++i) check_operand(step, step.op.info->writes + i, Use::address);
}

// Where a register holds the 16-bit element in this row and column of its matrix.
struct Element {
  unsigned lane;
  unsigned shift;
};
Element element_at(unsigned row, unsigned column, bool transposed) {
  if (transposed) std::swap(row, column);
  return {quad * row + column / 2, column % 2 * 16};
}

// Calls visit(matrix, element, place). The variant says whether it transposes.
template <class Visit>
void for_each_element(const Step& step, const Rule& rule, Visit visit) {
  const Footprint& footprint = rule.footprint;
  check_operand(step, footprint.address_operand, Use::address, footprint.lanes);
  const auto addresses =
      addresses_of(step, footprint.address_operand, footprint.space, step.op.immediate);
  for_each_lane(footprint.lanes & step.lanes, [&](unsigned lane) {
    const Place row = place_of(step.warp, footprint.space, lane, addresses[lane], core_row_bytes);
    for (unsigned column = 0; column < core_rows; ++column) {
      visit(lane / core_rows, element_at(lane % core_rows, column, rule.variant != 0),
            row + 2 * column);
    }
  });
}

void load_matrices(const Step& step, const Rule& rule) {
  const Accessor accessor{step.warp, step.op.site};
  std::array<Lanes<Shadow>, 4> loaded{};
  for_each_element(step, rule, [&](unsigned matrix, Element element, const Place& place) {
    loaded[matrix][element.lane] |= accessor.read(place, 2).field(0, 16, element.shift);
  });
  for (unsigned matrix = 0; matrix < step.op.info->writes; ++matrix) {
    write_shadows(step, matrix, LaneShadows(loaded[matrix]));
  }
}

void store_matrices(const Step& step, const Rule& rule) {
  const Accessor accessor{step.warp, step.op.site};
  for_each_element(step, rule, [&](unsigned matrix, Element element, const Place& place) {
    accessor.write(place, 2,
                   shadows_of(step, 1 + matrix).at(element.lane).field(element.shift, 16));
  });
}

void transpose(const Step& step, const Rule& /*rule*/) {
  Lanes<Shadow> moved{};
  for (unsigned i = 0; i < core_rows * core_rows; ++i) {
    const Element from = element_at(i / core_rows, i % core_rows, false);
    const Element to = element_at(i / core_rows, i % core_rows, true);
    moved[to.lane] |= shadows_of(step, 1).at(from.lane).field(from.shift, 16, to.shift);
  }
  write_shadows(step, 0, LaneShadows(moved));
}

Rule for_movement(const Subject& subject) {
  const Draft& draft = subject.draft;
  const bool loads = draft.writes != 0;
  const std::size_t matrices = draft.operands.size() - 1;
  return {.apply = loads ? load_matrices : store_matrices,
          .kind = loads ? Rule::Kind::reads_memory : Rule::Kind::writes_memory,
          .variant = static_cast<std::uint8_t>(subject.spelling.has("trans") ? 1 : 0),
          .footprint = {.space = subject.spelling.space(),
                        .bytes = core_row_bytes,
                        .address_operand = static_cast<std::uint8_t>(draft.writes),
                        .lanes = static_cast<LaneMask>(low_bits(matrices * core_rows))}};
}

}  // namespace

Rule rule_for_matrix(const Subject& subject) {
  const Spelling& spelling = subject.spelling;
  if (subject.draft.operands.empty()) return {};
  if (spelling.is({"ldmatrix", "stmatrix"})) return for_movement(subject);
  if (spelling.is({"movmatrix"})) return {.apply = transpose};
  if (spelling.is({"wgmma"})) return {.apply = check_group_product};
  if (spelling.is({"wmma"}) && !spelling.has("mma")) return {.apply = check_address_and_stride};
  if (!spelling.is({"mma", "wmma"})) return {};
  if (spelling.has("f64")) return {.apply = multiply_f64};
  return {.apply = spelling.has("m8n8k4") ? multiply_quad_pairs : multiply};
}

void track_group_product(std::span<const Step> steps, const WarpProduct& product,
                         const GroupFactors& factors) {
  Rows rows;
  Columns columns;
  if (factors.a != nullptr) rows.add_matrix(steps[0], *factors.a);
  columns.add_matrix(steps[0], *factors.b);
  Sums sums{product.sum_registers(), product.format.sum == numerics::Sum::f16, factors.adds_c};
  for (const Step& step : steps) {
    for (unsigned r = 0; r < tensor::a_registers && factors.a == nullptr; ++r) {
      rows.add_register(step, factors.a_operand + r, sums.first_row + r % 2 * core_rows);
    }
    add_metadata(step, product.sparsity, factors.metadata_operand, sums.first_row, rows);
    write_sums(step, sums, rows, columns);
    sums.first_row += warp_rows;
  }
}

void track_fragment(const Step& step, const tensor::WmmaFragment& fragment, AddressSpace space,
                    bool along) {
  const unsigned loaded = step.op.info->writes;
  const auto bases = addresses_of(step, loaded, space, step.op.immediate);
  const unsigned register_bits = std::max(fragment.element_bits, 32U);
  // Elements narrower than a byte lie along their lines, and are taken a byte at a time.
  const unsigned unit_bits = std::max(fragment.element_bits, 8U);
  const unsigned units = register_bits / unit_bits;
  const auto place_of_unit = [&](unsigned r, unsigned lane, unsigned unit) {
    const tensor::FragmentPiece piece = fragment.pieces[r / fragment.registers_per_piece];
    const std::uint64_t line = piece.line + lane / quad;
    const std::uint64_t position =
        piece.position + lane % quad * fragment.run +
        (r % fragment.registers_per_piece * units + unit) * unit_bits / fragment.element_bits;
    const std::uint64_t stride = step.get<std::uint32_t>(loaded + 1, lane);
    const std::uint64_t element = along ? line * stride + position : position * stride + line;
    return place_of(step.warp, space, lane, bases[lane] + element * fragment.element_bits / 8,
                    unit_bits / 8);
  };
  const Accessor accessor{step.warp, step.op.site};
  for (unsigned r = 0; r < fragment.registers(); ++r) {
    Lanes<Shadow> shadows{};
    for (unsigned i = 0; i < warp_size * units; ++i) {
      const unsigned lane = i / units;
      const unsigned shift = i % units * unit_bits;
      const Place place = place_of_unit(r, lane, i % units);
      if (loaded != 0) {
        shadows[lane] |= accessor.read(place, unit_bits / 8).field(0, unit_bits, shift);
      } else {
        accessor.write(place, unit_bits / 8,
                       shadows_of(step, 2 + r).at(lane).field(shift, unit_bits));
      }
    }
    if (loaded != 0) write_shadows(step, r, LaneShadows(shadows));
  }
}

}  // namespace tilecheck::exec::undefined
