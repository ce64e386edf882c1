// libprotobuf's binary parser, with our limit on nesting instead of its own 100 levels.
#pragma once

#include <string_view>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::fuzz {

inline bool Parse(std::string_view bytes, google::protobuf::Message& message) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(wire::kMaxNesting);
  return message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

}  // namespace graphport::fuzz
