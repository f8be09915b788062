#include "sim/exec/instructions/operation.h"

#include <algorithm>
#include <string>

namespace tilecheck::exec {

void emit_signature(Decoder& d, Handler run, std::span<const ptx::Type> signature,
                    std::initializer_list<Value> modes) {
  const std::size_t count = signature.size() - modes.size();
  d.expect_operands(count);
  std::vector<Value> reads;
  for (std::size_t i = 1; i < count; ++i) reads.push_back(d.read(i, signature[i]));
  reads.insert(reads.end(), modes);
  d.emit_pure(run, {d.write(0, signature[0])}, reads);
}

Pipeline& Pipeline::then(Handler run, Storage result, std::initializer_list<Value> more) {
  if (pending_ != nullptr) this->result();
  operands_.insert(operands_.end(), more);
  pending_ = run;
  pending_storage_ = result;
  return *this;
}

void Pipeline::write_to(Value destination) {
  if (pending_ != nullptr) {
    decoder_.emit_pure(pending_, {destination}, operands_);
  } else {
    decoder_.emit_copy(destination, operands_.front());
  }
  pending_ = nullptr;
  operands_ = {destination};
}

Value Pipeline::result() {
  if (pending_ != nullptr) write_to(decoder_.temporary(pending_storage_));
  return operands_.front();
}

void unsupported_type(ptx::Type type) {
  Decoder::unsupported("it is not modelled for ." + std::string(ptx::name_of(type)));
}

ptx::Type take_type_among(Decoder& d, std::initializer_list<ptx::Type> types) {
  const ptx::Type type = d.take_type();
  if (std::ranges::find(types, type) == types.end()) unsupported_type(type);
  return type;
}

}  // namespace tilecheck::exec
