// Connects documents to libprotobuf, which the encodings are tested against.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "graphport/converters/wire/document.h"

namespace graphport::wire {

inline constexpr Root kAllRoots[] = {Root::kOnnxModel, Root::kGeModel, Root::kGeGraph};

std::unique_ptr<google::protobuf::Message> NewMessage(Root root);
std::unique_ptr<google::protobuf::Message> RandomMessage(Root root, uint64_t seed);

// With maps in order of key, so that equal messages give equal bytes.
std::string Serialize(const google::protobuf::Message& message);
std::string PrintWithTextFormat(const google::protobuf::Message& message);
// Null if TextFormat refuses `text`.
std::unique_ptr<google::protobuf::Message> ParseWithTextFormat(std::string_view text, Root root);

// Refers to `document`.
OutputDocument ToOutput(const Document& document);
std::string ToBinary(const Document& document, Root root);
absl::StatusOr<std::string> ToText(const OutputDocument& document, Root root);

absl::StatusOr<std::string> TextToBinary(std::string_view text, Root root);
absl::StatusOr<std::string> BinaryToText(std::string_view bytes, Root root);

inline std::string ValueOrMessage(const absl::StatusOr<std::string>& result) {
  return result.ok() ? *result : std::string(result.status().message());
}

// One length-delimited field.
std::string BytesField(uint32_t number, std::string_view bytes);
std::string Repeat(std::string_view text, size_t count);

}  // namespace graphport::wire
