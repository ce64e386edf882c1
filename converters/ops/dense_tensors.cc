#include "graphport/converters/ops/dense_tensors.h"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "graphport/converters/ops/refusal.h"

namespace graphport::ops {

const Tensor* Densify(const SparseTensor& sparse, Pool& pool) {
  const Type* const type = pool.TensorType(sparse.values->type->element, sparse.dims);
  if (sparse.values->payload.absent() || sparse.indices->payload.absent())
    return pool.NewTensor(type, {});
  const size_t width = BitWidth(type->element) / 8;
  const int64_t size = ByteSize(*type).value_or(INT64_MAX);
  Require(width != 0 && size <= INT32_MAX,
          "the sparse tensor is too large, or its elements are not whole bytes");
  const std::string_view values = DenseBytes(*sparse.values, pool);
  const Ints indices = ReadInts(*sparse.indices).value_or(Ints());
  const size_t count = values.size() / width;
  // Each value has either a position in the flattened tensor, or a coordinate for each axis.
  const Ints extents = indices.size() == count ? Ints{size / static_cast<int64_t>(width)}
                                               : Ints(sparse.dims.begin(), sparse.dims.end());
  Require(indices.size() == count * extents.size(),
          "the sparse tensor's indices do not match its values");
  // Pages that stay 0 then take no memory.
  char* const dense = static_cast<char*>(std::calloc(size + 1, 1));
  if (dense == nullptr) throw std::bad_alloc();
  pool.Keep(std::shared_ptr<void>(dense, std::free));
  for (size_t i = 0; i < count; ++i) {
    int64_t position = 0;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const int64_t index = indices[(i * extents.size()) + axis];
      Require(index >= 0 && index < extents[axis], "an index of the sparse tensor is out of range");
      position = (position * extents[axis]) + index;
    }
    std::memcpy(&dense[position * width], &values[i * width], width);
  }
  return pool.NewTensor(type, Payload::Dense({dense, static_cast<size_t>(size)}));
}

}  // namespace graphport::ops
