// Decodes GE's descriptors, tensors and attributes.
#pragma once

#include <string_view>

#include "graphport/converters/mapping/decode_cache.h"
#include "graphport/ir/pool.h"

namespace graphport::ge_io {

// The bytes must be well formed, and live as long as the pool.
class Decoder {
 public:
  Decoder(Pool& pool, size_t input_size)
      : pool_(pool), types_(input_size), attributes_(input_size) {}

  // From a TensorDescriptor.
  const Type* DecodeType(std::string_view message) {
    return types_.Get(message, [&] { return NewType(message); });
  }
  // From an entry of an attribute map.
  const Attribute* DecodeAttribute(std::string_view entry) {
    return attributes_.Get(entry, [&] { return NewAttribute(entry); });
  }

  // Empty data means absent values, unless the tensor has no elements.
  Payload DecodePayload(const Type& type, std::string_view data);

 private:
  const Type* NewType(std::string_view message);
  const Attribute* NewAttribute(std::string_view entry);
  AttributeValue DecodeValue(std::string_view message);
  AttributeValue DecodeList(std::string_view message);
  IntRows DecodeRows(std::string_view message);
  const Tensor* DecodeTensor(std::string_view message);

  Pool& pool_;
  DecodeCache<Type> types_;
  DecodeCache<Attribute> attributes_;
};

}  // namespace graphport::ge_io
