// GE fills in and changes descriptors in steps, so what counts as a fault depends on the stage.
#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/check_parts.h"

namespace graphport::checks {
namespace {

enum class Stage : uint8_t {
  kOriginal,
  kKernelsChosen,  // Each end has its kernel's type and layout. Conversions come later.
  kCompiled,
};

Stage StageOf(const Model& model) {
  Stage stage = Stage::kOriginal;
  ForEachNode(model, [&](const Graph& graph, NodeId id) {
    if (stage == Stage::kOriginal && HasKernel(graph.node(id))) stage = Stage::kKernelsChosen;
    if (stage != Stage::kCompiled && IsCompiled(graph.node(id))) stage = Stage::kCompiled;
  });
  return stage;
}

bool ShapesConflict(const Type& a, const Type& b) {
  return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, [](Dim x, Dim y) {
           return x.size == y.size || !x.known() || !y.known();
         });
}

bool ElementsConflict(const Type& a, const Type& b) {
  return a.element != b.element && a.element != ElementType::kUndefined &&
         b.element != ElementType::kUndefined;
}

bool Agree(const Type& a, const Type& b) {
  const bool same_shape = a.shape && b.shape
                              ? std::ranges::equal(*a.shape, *b.shape, {}, &Dim::size, &Dim::size)
                              : a.shape == b.shape;
  return same_shape && a.element == b.element && a.layout == b.layout;
}

// A new descriptor is a float32 scalar, until inference or a parser fills it in.
bool LooksUnset(const Type& type, const Type& other) {
  const bool has_default_element = type.element == ElementType::kFloat32 ||
                                   type.element == ElementType::kUndefined ||
                                   type.element == other.element;
  return type.shape && type.shape->empty() && has_default_element;
}

std::optional<int64_t> OriginCount(const Type& type, Pool& pool) {
  const auto sizes = type.attributes.Get<IntSpan>("origin_shape");
  return sizes && !sizes->empty() ? ElementCount(*pool.TensorType(type.element, *sizes))
                                  : ElementCount(type);
}

bool CountsConflict(std::optional<int64_t> a, std::optional<int64_t> b) { return a && b && a != b; }

// Why a healthy file may have this disagreement; nothing if it may not.
std::optional<std::string_view> ExcuseFor(const Type& given, const Type& taken, Stage stage,
                                          Pool& pool) {
  const std::string_view from = ops::StoredLayoutOf(given);
  const std::string_view to = ops::StoredLayoutOf(taken);
  const bool same_storage = from == to || (ops::IsPlainLayout(from) && ops::IsPlainLayout(to));
  if (!ElementsConflict(given, taken) && !ShapesConflict(given, taken) && same_storage) {
    return from == to ? "one end knows more" : "only the layout's name differs";
  }
  if (LooksUnset(taken, given) || LooksUnset(given, taken)) return "one end is not inferred yet";
  if (stage == Stage::kOriginal) return std::nullopt;
  if (CountsConflict(ElementCount(given), ElementCount(taken)) &&
      CountsConflict(OriginCount(given, pool), OriginCount(taken, pool))) {
    return std::nullopt;
  }
  if (stage == Stage::kKernelsChosen) return "GE has yet to insert conversions";
  if (ElementsConflict(given, taken) && BitWidth(given.element) != BitWidth(taken.element)) {
    return std::nullopt;
  }
  return "GE removes reshapes and conversions that move no data";
}

}  // namespace

bool OnnxTypesConflict(const Type* a, const Type* b) {
  for (; a != nullptr && b != nullptr; a = a->contained, b = b->contained) {
    if (a->kind == TypeKind::kOpaque || b->kind == TypeKind::kOpaque) return false;
    if (a->kind != b->kind || ElementsConflict(*a, *b) || ShapesConflict(*a, *b)) return true;
  }
  return false;
}

void CompareEdgeTypes(const Model& model, CheckReport& report) {
  std::optional<Stage> stage;
  Pool pool;
  ForEachNode(model, [&](const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Input& input = node.inputs[i];
      const Type* const given = input.source ? graph.output(input.source).type : nullptr;
      if (given == nullptr || input.type == nullptr || given == input.type) continue;
      const bool is_ge =
          node.family() == Family::kGe && graph.node(input.source.node).family() == Family::kGe;
      if (is_ge ? Agree(*given, *input.type)
                : node.family() == Family::kGe || !OnnxTypesConflict(given, input.type)) {
        continue;
      }
      if (is_ge && !stage) stage = StageOf(model);
      const auto excuse = is_ge ? ExcuseFor(*given, *input.type, *stage, pool) : std::nullopt;
      const std::string message = absl::StrCat(
          input.name.empty() ? absl::StrCat("input ", i) : "the result " + Quote(input.name),
          " is ", ToText(input.type), ", but ", Quote(LabelOf(graph, input.source.node)), " gives ",
          ToText(given), excuse ? absl::StrCat(" (", *excuse, ")") : "");
      const bool is_onnx_result = node.family() == Family::kOnnx && node.role == Role::kOutput;
      (excuse ? report.notes : report.faults)
          .push_back(
              {CheckKind::kDescriptor, FindingAt(graph, is_onnx_result ? kNoNode : id, message)});
    }
  });
}

}  // namespace graphport::checks
