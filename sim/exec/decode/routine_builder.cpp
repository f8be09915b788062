#include "sim/exec/decode/routine_builder.h"

#include <map>

#include "sim/exec/decode/instruction_table.h"
#include "sim/exec/decode/special_registers.h"
#include "sim/exec/instructions/calls.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

using Kind = ptx::Operand::Kind;

void stop_as_unsupported(const Step& step) {
  trap(step.warp, step.op.site, step.lanes, FaultKind::unsupported, step.details<std::string>(),
       Trap::unsupported);
}

}  // namespace

RoutineBuilder::RoutineBuilder(const Kernel& kernel, Program& program, Routine& routine,
                               const ptx::Function& body, ValueTable& values)
    : kernel(kernel), program(program), routine(routine), body(body), values(values) {
  for (const ptx::Register& reg : body.registers) {
    const bool is_pair = reg.type == ptx::Type::b128;
    registers_.push_back(
        values.add({is_pair ? Storage::doubleword : Decoder::storage_of(reg.type)}));
    if (is_pair) values.add({Storage::doubleword});
  }
}

std::vector<Draft> RoutineBuilder::decode() && {
  std::multimap<std::uint32_t, std::uint32_t> labels;
  for (std::uint32_t label = 0; label < body.labels.size(); ++label) {
    labels.emplace(body.labels[label], label);
  }
  // A body may end without one.
  ptx::Instruction last_return;
  last_return.opcode = "ret";

  decode(last_return, receive_register_parameters);
  auto label = labels.begin();
  for (std::uint32_t index = 0; index <= body.body.size(); ++index) {
    for (; label != labels.end() && label->first == index; ++label) {
      Draft& mark = drafts.emplace_back();
      mark.kind = Draft::Kind::label;
      mark.labels = {label->second};
    }
    decode(index < body.body.size() ? body.body[index] : last_return, decode_by_table);
  }
  return std::move(drafts);
}

void RoutineBuilder::decode(const ptx::Instruction& instruction, void (*decode_with)(Decoder&)) {
  const SiteId site = add_site(instruction);
  const std::size_t before = drafts.size();
  try {
    Decoder decoder(*this, instruction, site);
    decode_with(decoder);
    decoder.finish();
  } catch (const UnsupportedInstruction& reason) {
    drafts.resize(before);
    Decoder(*this, instruction, site)
        .emit(handler<stop_as_unsupported>, {}, {})
        .attach(program.sites[site].instruction + " is not supported: " + reason.what());
  }
}

SiteId RoutineBuilder::add_site(const ptx::Instruction& instruction) {
  events::Site& site = program.sites.emplace_back();
  site.instruction = instruction.opcode;
  for (const std::string& modifier : instruction.modifiers) (site.instruction += '.') += modifier;
  site.ptx_line = instruction.ptx_line;
  for (auto index = instruction.location; index; index = body.locations[*index].inlined_at) {
    const ptx::Location& location = body.locations[*index];
    site.lines.push_back(
        {kernel.module().syntax().files[location.file], location.line, location.column});
  }
  return static_cast<SiteId>(program.sites.size() - 1);
}

Value RoutineBuilder::special(std::string_view name) {
  const std::optional<std::uint32_t> index = find_special_register(name);
  if (!index) Decoder::unsupported("the register " + std::string(name) + " is not modelled");
  program.uses_group_scratch |= name == group_scratch_register;
  return values.intern({special_registers()[*index].storage, ValueOrigin::special, *index});
}

Value RoutineBuilder::frame() {
  return values.intern({Storage::word, body.is_kernel ? ValueOrigin::literal : ValueOrigin::frame});
}

Value RoutineBuilder::carry() {
  if (!carry_) carry_ = values.add({Storage::word});
  return *carry_;
}

std::optional<std::uint32_t> RoutineBuilder::launch_parameter(const ptx::Operand& operand) const {
  if (!body.is_kernel || operand.kind != Kind::function_variable) return std::nullopt;
  for (std::size_t index = 0; index < body.parameters.size(); ++index) {
    if (body.parameters[index].index == operand.index) return kernel.parameters()[index].offset;
  }
  return std::nullopt;
}

const ptx::Variable& RoutineBuilder::variable(const ptx::Operand& operand) const {
  const ptx::Module& module = kernel.module().syntax();
  return operand.kind == Kind::module_variable
             ? module.variables[operand.index]
             : module.functions[routine.function].variables[operand.index];
}

Address RoutineBuilder::address_of(const ptx::Operand& symbol) {
  const auto absolute = [&](std::uint64_t address) {
    return Address{values.intern({Storage::doubleword, ValueOrigin::literal, address}),
                   symbol.value};
  };
  if (symbol.kind == Kind::function) return absolute(function_address(symbol.index));
  if (const auto offset = launch_parameter(symbol)) {
    return {special(parameters_register), *offset + symbol.value};
  }
  const ptx::Variable& declared = variable(symbol);
  if (declared.space == ptx::Space::shared) {
    return {special(shared_start_register), program.shared.offsets.at(&declared) + symbol.value};
  }
  if (symbol.kind == Kind::function_variable) {
    return {frame(), routine.frame.offsets[symbol.index] + symbol.value};
  }
  const std::uint64_t address = kernel.module().address_of(symbol.index);
  if (address == 0) Decoder::unsupported(declared.name + " is not defined in this module");
  return absolute(address);
}

}  // namespace tilecheck::exec
