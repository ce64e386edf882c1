#include "graphport/tools/inspect/diff/stage_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/dump_stages.h"

namespace graphport::diffing {
namespace {

namespace fs = std::filesystem;

// kOwn is from `convert`'s dump folder.
enum class Kind : uint8_t { kProto, kView, kOwn };

struct StageFile {
  Kind kind = Kind::kOwn;
  std::string folder;
  bool is_single_op = false;
  std::optional<uint64_t> graph;
  std::string process;  // TorchAir numbers the graphs of each process by themselves.
  Stage stage;
};

class NameParser {
 public:
  std::optional<StageFile> Parse(const fs::path& relative) const {
    StageFile file{.folder = relative.parent_path(), .stage = {.file = relative}};
    const std::string name = relative.filename();
    std::string kind;
    std::string single_op;
    std::string graph;
    if (RE2::FullMatch(name, ge_, &kind, &file.stage.number, &single_op, &graph,
                       &file.stage.name)) {
      file.kind = absl::AsciiStrToLower(kind) == "proto" ? Kind::kProto : Kind::kView;
      file.is_single_op = !single_op.empty();
      if (uint64_t id = 0; absl::SimpleAtoi(graph, &id)) file.graph = id;
      return file;
    }
    if (uint64_t id = 0; RE2::FullMatch(name, torchair_, &file.stage.name, &id, &file.process)) {
      file.kind = Kind::kProto;
      file.graph = id;
      file.stage.number = absl::AsciiStrToLower(file.stage.name) == "original" ? 0 : 1;
      return file;
    }
    if (RE2::FullMatch(name, own_, &file.stage.number, &file.stage.name)) return file;
    return std::nullopt;
  }

 private:
  RE2 ge_{R"((?is)ge_(proto|onnx)_(\d+)_(aclop_)?(?:graph_(\d+)_)?(.*)\.(?:txt|pbtxt|air))",
          RE2::Latin1};
  RE2 torchair_{
      R"((?i)dynamo_(original|optimized)_graph_(\d+)_(rank_\d+_pid_\d+)_ts_\w+\.(?:txt|pbtxt))",
      RE2::Latin1};
  RE2 own_{R"((?is)(\d+)_(.*)\.(?:txt|textproto|txtpb|prototxt|pbtxt|air|onnx))", RE2::Latin1};
};

absl::StatusOr<std::vector<StageFile>> ListFiles(const fs::path& folder) {
  const NameParser parser;
  std::vector<StageFile> files;
  std::error_code error;
  if (fs::directory_iterator(folder, error); !error) {
    for (fs::recursive_directory_iterator entry(
             folder, fs::directory_options::skip_permission_denied, error);
         !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      // A link that leads nowhere is a stage that cannot be read.
      std::error_code unreadable;
      if (!entry->is_regular_file(unreadable) && !unreadable) continue;
      if (auto file = parser.Parse(entry->path().lexically_relative(folder)))
        files.push_back(*std::move(file));
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.native() + ": cannot list");
  // Beside GE's dumps, other numbered files are not stages.
  const auto is_own = [](const StageFile& file) { return file.kind == Kind::kOwn; };
  if (!std::ranges::all_of(files, is_own)) std::erase_if(files, is_own);
  std::ranges::sort(files, {}, [](const StageFile& file) {
    return std::tie(file.folder, file.stage.number, file.stage.file);
  });
  return files;
}

// Older `ge_proto` names have no graph id, but those of their twins do. Each kind is numbered by
// itself, so the twin of the nth file of a stage is the nth view of that stage.
void BorrowGraphIds(std::vector<StageFile>& files) {
  struct Twins {
    std::vector<StageFile*> protos;
    std::vector<const StageFile*> views;
  };
  std::map<std::string_view, std::map<std::string_view, Twins>> folders;
  for (StageFile& file : files) {
    Twins& twins = folders[file.folder][file.stage.name];
    if (file.kind == Kind::kProto) twins.protos.push_back(&file);
    if (file.kind == Kind::kView) twins.views.push_back(&file);
  }
  for (const auto& [folder, stages] : folders) {
    std::set<std::optional<uint64_t>> ids;
    for (const auto& [name, twins] : stages) {
      for (const StageFile* view : twins.views) ids.insert(view->graph);
    }
    for (const auto& [name, twins] : stages) {
      for (size_t i = 0; i < twins.protos.size(); ++i) {
        StageFile& proto = *twins.protos[i];
        if (proto.graph) continue;
        const auto same_number =
            std::ranges::lower_bound(twins.views, proto.stage.number, {},
                                     [](const StageFile* view) { return view->stage.number; });
        if (ids.size() == 1) {
          proto.graph = *ids.begin();
        } else if (twins.views.size() == twins.protos.size()) {
          proto.graph = twins.views[i]->graph;
        } else if (same_number != twins.views.end() &&
                   (*same_number)->stage.number == proto.stage.number) {
          proto.graph = (*same_number)->graph;
        }
      }
    }
  }
}

StageSeries MakeSeries(const std::vector<const StageFile*>& files) {
  const StageFile& first = *files.front();
  StageSeries series{.folder = first.folder};
  if (first.graph)
    series.graph = absl::StrCat(first.is_single_op ? "aclop " : "", "graph ", *first.graph);
  if (!first.process.empty()) absl::StrAppend(&series.graph, " of ", first.process);
  const auto views = static_cast<size_t>(std::ranges::count(files, Kind::kView, &StageFile::kind));
  const bool takes_views = views > files.size() - views;
  std::set<std::string_view> names;
  for (const StageFile* file : files) {
    if ((file->kind == Kind::kView) != takes_views) continue;
    series.stages.push_back(file->stage);
    names.insert(file->stage.name);
  }
  for (const StageFile* file : files) {
    if (names.contains(file->stage.name)) continue;
    series.notes.push_back(absl::StrCat(Quote(file->stage.file), " is left out: it has no ",
                                        takes_views ? "ge_onnx" : "ge_proto", " twin"));
  }
  return series;
}

}  // namespace

absl::StatusOr<std::vector<StageSeries>> FindStages(const fs::path& folder,
                                                    std::string_view level) {
  absl::StatusOr<std::vector<StageFile>> files = ListFiles(folder);
  if (!files.ok()) return files.status();
  if (files->empty()) {
    return absl::NotFoundError(folder.native() +
                               ": no dumps here; their names are like ge_proto_00001_Build.txt");
  }
  BorrowGraphIds(*files);
  using Key = std::tuple<std::string_view, std::string_view, std::optional<uint64_t>, bool>;
  std::map<Key, std::vector<const StageFile*>> groups;
  for (const StageFile& file : *files) {
    if (level.empty() || IsDumped(file.stage.name, level))
      groups[{file.folder, file.process, file.graph, file.is_single_op}].push_back(&file);
  }
  if (groups.empty()) return absl::NotFoundError(folder.native() + ": no stage is selected");
  std::vector<StageSeries> series;
  series.reserve(groups.size());
  for (const auto& [key, group] : groups) series.push_back(MakeSeries(group));
  return series;
}

}  // namespace graphport::diffing
