// Loads a model whose file is in memory already.
#pragma once

#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/model_io.h"

namespace graphport {

// `path` is not read: it names the model in messages, and its weight files lie beside it.
absl::StatusOr<Model> LoadBytes(MappedFile file, const std::filesystem::path& path,
                                const LoadOptions& options = {});

}  // namespace graphport
