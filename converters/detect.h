// Recognises a file by its content, and reads it as far as a document.
#pragma once

#include <functional>
#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/family.h"

namespace graphport {

struct DetectedDocument {
  Family family;
  wire::Document document;  // It has a graph, and refers to a binary file.
  bool is_binary;
  FileDescription description;
  // If set, adds to the imported model what the file holds outside the document.
  std::function<void(Model&, Findings&)> complete;
};

absl::StatusOr<DetectedDocument> ReadDocument(std::string_view file);

}  // namespace graphport
