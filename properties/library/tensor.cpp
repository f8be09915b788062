#include "tilecheck/properties/tensor.h"

#include <cstring>

#include "properties/library/storage.h"
#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

std::byte* element_at(const Storage& storage, std::initializer_list<std::int64_t> index) {
  std::int64_t flat = 0;
  bool is_inside = index.size() == storage.shape.size();
  for (std::size_t axis = 0; is_inside && axis < index.size(); ++axis) {
    const std::int64_t place = index.begin()[axis];
    is_inside = place >= 0 && place < storage.shape[axis];
    flat += is_inside ? place * storage.host_strides[axis] : 0;
  }
  if (!is_inside) {
    throw Invalid(text("the host asked for ", storage.name, bracketed(index), ", and the shape is ",
                       bracketed(storage.shape)));
  }
  return storage.host_data() + flat * storage.element_bytes;
}

}  // namespace

Storage& Tensor::storage() const {
  if (storage_ == nullptr) throw Invalid("a tensor is used although it is absent");
  return *storage_;
}

Type Tensor::type() const { return storage().type; }

const std::vector<std::int64_t>& Tensor::shape() const { return storage().shape; }

const std::vector<std::int64_t>& Tensor::strides() const {
  return storage().view == View::device ? storage().placement.strides : storage().host_strides;
}

void* Tensor::address() const {
  if (storage_ == nullptr) return nullptr;
  return storage_->view == View::device ? storage_->device_data() : storage_->host_data();
}

double Tensor::get(std::initializer_list<std::int64_t> index) const {
  Bits bits = 0;
  std::memcpy(&bits, element_at(storage(), index), storage().element_bytes);
  return decode(type(), bits);
}

void Tensor::set(std::initializer_list<std::int64_t> index, double value) const {
  const Bits bits = encode(type(), value);
  std::memcpy(element_at(storage(), index), &bits, storage().element_bytes);
}

}  // namespace tilecheck::properties
