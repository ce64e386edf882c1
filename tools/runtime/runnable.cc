#include "graphport/tools/runtime/runnable.h"

#include <algorithm>
#include <charconv>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/onnx/prepare.h"
#include "graphport/converters/weights/absent_weights.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/names.h"
#include "graphport/passes/cleanup/expansion.h"
#include "graphport/tools/pipeline/translation.h"
#include "graphport/tools/runtime/older_opset.h"

namespace graphport::runtime {
namespace {

// ONNX Runtime tells its limits only in its errors.
std::optional<int> NumberAfter(std::string_view phrase, std::string_view message) {
  const size_t start = message.find(phrase);
  int number = 0;
  if (start == std::string_view::npos) return std::nullopt;
  const auto parsed = std::from_chars(message.data() + start + phrase.size(),
                                      message.data() + message.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

// ONNX lets nodes share a name, and ONNX Runtime does not.
void RenameTwins(Model& model) {
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    NameSet names(model.pool());
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.role == Role::kOperator || node.type == "Constant") {
        if (!node.name.empty()) graph.Rename(id, names.Fresh(node.name));
      }
    }
  }
}

absl::StatusOr<Session> OpenSession(const Model& model, const SessionOptions& options,
                                    std::vector<std::string>& notes) {
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  const std::filesystem::path file = folder.path() / "model.onnx";
  ABSL_RETURN_IF_ERROR(Save(model, file));
  absl::StatusOr<Session> session = Session::Open(file, options);
  // It reports one limit at a time.
  for (int attempt = 0; attempt < 2 && !session.ok(); ++attempt) {
    const auto opset = NumberAfter("domain ai.onnx is till opset ", session.status().message());
    const auto ir_version = NumberAfter("max supported IR version: ", session.status().message());
    if (!opset && !ir_version) break;
    ABSL_RETURN_IF_ERROR(ConvertDown(file, opset, ir_version));
    if (opset) {
      notes.push_back(absl::StrCat("was converted from opset ",
                                   onnx_io::OpsetOf(model.root().header(), "").value_or(0),
                                   " down to ", *opset, " for ONNX Runtime"));
    }
    session = Session::Open(file, options);
  }
  if (session.ok() || absl::IsUnavailable(session.status())) return session;
  return absl::InvalidArgumentError(absl::StrCat(
      "ONNX Runtime cannot load it: ",
      absl::StrReplaceAll(session.status().message(),
                          {{absl::StrCat("Load model from ", file.native(), " failed:"), ""}})));
}

}  // namespace

absl::StatusOr<Runnable> MakeRunnable(Model model, const std::vector<InputShape>& input_shapes,
                                      const SessionOptions& options) {
  std::vector<std::string> notes;
  if (model.family() == Family::kGe)
    notes.emplace_back("was translated from GE to ONNX by graphport's own rules");
  ABSL_RETURN_IF_ERROR(
      RaiseAndTranslate(model, Family::kOnnx, {.input_shapes = input_shapes}).status());
  ABSL_ASSIGN_OR_RETURN(const size_t absent, TurnAbsentWeightsIntoInputs(model));
  if (absent != 0)
    notes.push_back(absl::StrCat("has ", absent, " absent weights, which count as inputs"));
  // ONNX Runtime has no limits of its own.
  ABSL_RETURN_IF_ERROR(CheckExpansion(model, SparseTensors::kBecomeDense));
  RenameTwins(model);
  ABSL_RETURN_IF_ERROR(onnx_io::Prepare(model));
  ABSL_ASSIGN_OR_RETURN(Session session, OpenSession(model, options, notes));
  const Graph& graph = model.root();
  std::vector<NodeId> inputs = InputsOf(graph);
  std::erase_if(inputs, [&](NodeId id) { return graph.node(id).attributes.Has(kValue); });
  std::vector<std::string> outputs;
  for (const ValueId value : ResultsOf(graph)) outputs.emplace_back(graph.output(value).name);
  return Runnable{std::move(model), std::move(session), std::move(inputs), std::move(outputs),
                  std::move(notes)};
}

}  // namespace graphport::runtime
