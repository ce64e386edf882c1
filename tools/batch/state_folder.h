// The hidden folder in which a batch keeps its receipts and its lock.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/converters/io/descriptor.h"

namespace graphport::batch {

// Of the names of this folder, and of all temporary files and folders.
inline constexpr std::string_view kOwnPrefix = ".graphport-";

std::string StateFolder(const std::filesystem::path& output_folder);

// Creates the folders if need be. While the descriptor is open, Tidy does nothing.
absl::StatusOr<Descriptor> BeginWriting(const std::filesystem::path& output_folder);

// Merges the journals, and if asked removes the temporary files that killed jobs left in and below
// the folder. It does nothing while a job writes there: the end of that one's batch is the time.
void Tidy(const std::filesystem::path& output_folder, bool may_have_leftovers);

}  // namespace graphport::batch
