#include "graphport/tools/batch/receipt_store.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/tools/batch/state_folder.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

using Lines = std::map<std::string, std::string, std::less<>>;

constexpr std::string_view kList = "/receipts";
constexpr std::string_view kJournalEnding = ".journal";
constexpr std::string_view kFileEnding = ".json";

// A journal's name starts with its time, so the newest comes first.
std::vector<fs::path> FilesIn(const std::string& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    files.push_back(entry->path());
  }
  std::ranges::sort(files, std::greater(), &fs::path::native);
  return files;
}

bool IsJournal(const fs::path& path) { return path.native().ends_with(kJournalEnding); }

// A line is a key, a space and a receipt. One without its end was cut short by a kill.
Lines ReadLines(const std::string& path) {
  Lines lines;
  std::ifstream file(path);
  for (std::string line; getline(file, line) && !file.eof();) {
    const size_t space = line.find(' ');
    if (space != std::string::npos) lines[line.substr(0, space)] = line.substr(space + 1);
  }
  return lines;
}

// The list is read last, since journals may be moving into it.
Lines LatestLines(const std::string& folder, const std::vector<fs::path>& files) {
  Lines lines;
  for (const fs::path& path : files) {
    if (IsJournal(path)) lines.merge(ReadLines(path));
  }
  lines.merge(ReadLines(absl::StrCat(folder, kList)));
  return lines;
}

}  // namespace

StoredReceipts::StoredReceipts(const fs::path& output_folder) {
  const std::string folder = StateFolder(output_folder);
  const std::vector<fs::path> files = FilesIn(folder);
  lines_ = LatestLines(folder, files);
  for (const fs::path& path : files) {
    if (path.native().ends_with(kFileEnding)) files_.insert(path.stem());
  }
}

std::string_view StoredReceipts::Line(std::string_view key) const {
  const auto line = lines_.find(key);
  return line != lines_.end() ? line->second : std::string_view();
}

Journal::Journal(const fs::path& output_folder) : folder_(StateFolder(output_folder)) {}

absl::Status Journal::Append(std::string_view key, std::string_view receipt) {
  if (!file_) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    const std::string path = absl::StrCat(folder_, "/", absl::Hex(now, absl::kZeroPad16), "-",
                                          std::random_device()(), kJournalEnding);
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_) return FileError(folder_, "write");
  }
  const std::string line = absl::StrCat(key, " ", receipt, "\n");
  errno = ENOSPC;  // A short write sets none.
  if (write(file_.number(), line.data(), line.size()) == line.size()) return absl::OkStatus();
  absl::Status error = FileError(folder_, "write");
  file_.Close();  // Nothing may follow a part of a line.
  return error;
}

std::string ReceiptFile(const fs::path& output_folder, std::string_view key) {
  return absl::StrCat(StateFolder(output_folder), "/", key, kFileEnding);
}

void MergeJournals(const fs::path& output_folder) {
  const std::string folder = StateFolder(output_folder);
  std::vector<fs::path> journals = FilesIn(folder);
  std::erase_if(journals, std::not_fn(IsJournal));
  if (journals.empty()) return;
  std::string text;
  for (const auto& [key, receipt] : LatestLines(folder, journals)) {
    absl::StrAppend(&text, key, " ", receipt, "\n");
  }
  absl::StatusOr<OutputFile> list = OutputFile::Create(absl::StrCat(folder, kList));
  if (!list.ok() || !list->Write({text}).ok() || !list->Commit().ok()) return;
  // The oldest first, which would otherwise outrank the list after a kill.
  for (size_t i = journals.size(); i-- > 0;) unlink(journals[i].c_str());
}

}  // namespace graphport::batch
