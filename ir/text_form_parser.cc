#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"
#include "graphport/ir/text_form.h"

namespace graphport {
namespace {

std::optional<ElementType> ElementTypeNamed(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(ElementType::kHiFloat4); ++i) {
    if (NameOf(static_cast<ElementType>(i)) == name) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

Role OnnxRoleOf(std::string_view type) {
  if (type == kOnnxInput) return Role::kInput;
  if (type == kOnnxCapture) return Role::kCapture;
  if (type == kOnnxInitializer) return Role::kConstant;
  return type == kOnnxOutput ? Role::kOutput : Role::kOperator;
}

// After the first error the input counts as ended, so every loop stops by itself.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<Model> Run() && {
    for (bool is_root = true; is_root || Peek() != '\0'; is_root = false) {
      if (Label() != "graph") Fail("expected 'graph'");
      Graph& graph = is_root ? model_.root() : model_.AddGraph(Family::kOnnx, "");
      graph.header().name = Label();
      graphs_[graph.header().name] = graph.id();
      ParseNodes(graph);
    }
    for (const Owner& owner : owners_) Attach(owner);
    if (!status_.ok()) return status_;
    return std::move(model_);
  }

 private:
  struct Edge {
    std::string_view from;
    uint32_t output;
    SlotId to;
    bool is_control;
  };
  struct Owner {
    GraphId graph;
    NodeId node;
    std::vector<std::string_view> names;
  };

  void Fail(std::string_view message) {
    const auto line = std::count(text_.data(), rest_.data(), '\n') + 1;
    status_.Update(absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", message)));
    rest_.remove_prefix(rest_.size());
  }

  char Peek() {
    while (!rest_.empty() && (absl::ascii_isspace(rest_[0]) || rest_[0] == '#')) {
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    }
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool Take(char character) {
    if (Peek() != character) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(char character) {
    if (!Take(character)) Fail(absl::StrCat("expected '", std::string(1, character), "'"));
  }

  template <typename ParseItem>
  void List(char close, ParseItem parse_item) {
    if (Take(close)) return;
    do {
      parse_item();
    } while (Take(','));
    Expect(close);
  }

  std::string_view Label() {
    const bool is_quoted = Take('"');
    size_t size = 0;
    while (size < rest_.size() &&
           (is_quoted ? rest_[size] != '"' : IsPlainLabelCharacter(rest_[size]))) {
      size = std::min(size + (rest_[size] == '\\' ? 2 : 1), rest_.size());
    }
    std::string label;
    const bool is_valid = absl::CUnescape(rest_.substr(0, size), &label);
    rest_.remove_prefix(size);
    if (!is_valid || (is_quoted ? !Take('"') : size == 0)) Fail("expected a name or a value");
    return model_.pool().Copy(label);
  }

  template <typename Number>
  Number ToNumber(std::string_view word) {
    Number number{};
    if constexpr (std::is_integral_v<Number>) {
      if (!absl::SimpleAtoi(word, &number)) Fail(Quote(word) + " is not an integer");
    } else if (!absl::SimpleAtod(word, &number)) {
      Fail(Quote(word) + " is not a number");
    }
    return number;
  }

  const Type* TensorTypeOf(ElementType element) {
    std::vector<Dim> dims;
    Expect('[');
    const bool is_ranked = !Take('*');
    List(']', [&] {
      Dim& dim = dims.emplace_back();
      if (Take('?')) return;
      const std::string_view word = Label();
      if (!absl::SimpleAtoi(word, &dim.size)) dim = {.name = word};
    });
    return model_.pool().Intern({.element = element,
                                 .shape = is_ranked ? std::optional<Shape>(dims) : std::nullopt,
                                 .layout = Take('@') ? Label() : ""});
  }

  const Type* ParseType() {
    if (Take('?')) return nullptr;
    const std::optional<ElementType> element = ElementTypeNamed(Label());
    if (!element) Fail("expected a tensor type");
    return TensorTypeOf(element.value_or(ElementType::kUndefined));
  }

  const Tensor* ParseTensor(const Type* type) {
    std::vector<std::string_view> words;
    List(')', [&] { words.push_back(Label()); });
    if (words.size() == 1 && words[0] == "absent") return model_.pool().NewTensor(type, {});
    const auto encode = [&]<typename Number>(std::vector<Number> numbers) {
      for (const std::string_view word : words) numbers.push_back(ToNumber<Number>(word));
      return EncodeNumbers(numbers, type->element, model_.pool());
    };
    const std::optional<std::string_view> bytes =
        IsFloat(type->element) ? encode(std::vector<double>()) : encode(std::vector<int64_t>());
    if (!bytes) Fail("the values do not fit the type");
    return model_.pool().NewTensor(type, Payload::Dense(bytes.value_or("")));
  }

  template <typename T>
  bool CollectList(const std::vector<AttributeValue>& items, AttributeValue& list) {
    const absl::Span<T> values = model_.pool().NewArray<T>(items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      if (!std::holds_alternative<T>(items[i])) return false;
      values[i] = std::get<T>(items[i]);
    }
    list = absl::Span<const T>(values);
    return true;
  }

  AttributeValue ParseList(int depth) {
    std::vector<AttributeValue> items;
    if (depth > 1) Fail("lists nest at most two deep");
    List(']', [&] { items.push_back(ParseValue(depth + 1)); });
    AttributeValue list;
    if (!CollectList<int64_t>(items, list) && !CollectList<float>(items, list) &&
        !CollectList<bool>(items, list) && !CollectList<std::string_view>(items, list) &&
        !CollectList<ElementType>(items, list) && !CollectList<IntSpan>(items, list)) {
      Fail("a list must hold values of one simple kind");
    }
    return list;
  }

  AttributeValue ParseValue(int depth) {
    if (Take('[')) return ParseList(depth);
    if (Take('@')) return AttributeReference{Label()};
    if (Take('<')) {
      const SubgraphRange range{.first = ToNumber<uint32_t>(Label())};
      Expect('>');
      return range;
    }
    if (Peek() == '"') return Label();
    const std::string_view word = Label();
    if (word == "true" || word == "false") return word == "true";
    if (const std::optional<ElementType> element = ElementTypeNamed(word)) {
      if (Peek() != '[') return *element;
      const Type* const type = TensorTypeOf(*element);
      return Take('(') ? AttributeValue(ParseTensor(type)) : type;
    }
    if (int64_t number = 0; absl::SimpleAtoi(word, &number)) return number;
    return static_cast<float>(ToNumber<double>(word));
  }

  NodeId ParseNode(Graph& graph, std::vector<Edge>& edges) {
    const std::string_view name = Label();
    Expect('=');
    const std::string_view operation = Label();
    const size_t dot = operation.rfind('.');
    const std::string_view dialect = dot != std::string_view::npos ? operation.substr(0, dot) : "";
    const NodeId id = graph.AddNode({.dialect = dialect,
                                     .type = operation.substr(dot + 1),
                                     .name = name,
                                     .role = OnnxRoleOf(operation)});
    uint32_t slots = 0;
    Expect('(');
    List(')', [&] {
      const SlotId slot{id, slots++};
      const bool is_quoted = Peek() == '"';
      const std::string_view from = Label();
      if (is_quoted || from != "_")
        edges.push_back({from, Take(':') ? ToNumber<uint32_t>(Label()) : 0, slot, false});
    });
    graph.ResizeInputs(id, slots);
    while (Take('^')) edges.push_back({Label(), 0, {id}, true});
    if (Take('<')) {
      Owner& owner = owners_.emplace_back(graph.id(), id);
      List('>', [&] { owner.names.push_back(Label()); });
    }
    std::vector<const Attribute*> attributes;
    if (Take('{')) {
      List('}', [&] {
        const std::string_view key = Label();
        Expect('=');
        attributes.push_back(model_.pool().NewAttribute(key, ParseValue(0)));
      });
    }
    graph.SetAttributes(id, model_.pool().NewAttributes(attributes));
    for (uint32_t i = 0; Take(i == 0 ? ':' : ','); ++i) {
      graph.ResizeOutputs(id, i + 1);
      graph.SetType(ValueId{id, i}, ParseType());
      if (dialect == kGeDialect) continue;
      graph.Rename(ValueId{id, i}, i == 0 ? std::string(name) : absl::StrCat(name, ":", i));
    }
    return id;
  }

  void ParseNodes(Graph& graph) {
    absl::flat_hash_map<std::string_view, NodeId> nodes;
    std::vector<Edge> edges;
    Expect('{');
    while (status_.ok() && !Take('}')) {
      const NodeId id = ParseNode(graph, edges);
      const Node& node = graph.node(id);
      if (nodes.empty()) graph.header().family = node.family();
      if (!nodes.emplace(node.name, id).second) Fail(Quote(node.name) + " is defined twice");
      if (node.role == Role::kInput && node.family() == Family::kOnnx) {
        graph.header().listed_inputs.push_back(id);
      }
    }
    for (const Edge& edge : edges) {
      const auto from = nodes.find(edge.from);
      if (from == nodes.end()) {
        Fail(absl::StrCat("this graph has no node ", Quote(edge.from)));
      } else if (edge.is_control) {
        graph.AddControlEdge(from->second, edge.to.node);
      } else if (edge.output < graph.node(from->second).outputs.size()) {
        graph.Connect({from->second, edge.output}, edge.to);
      } else {
        Fail(absl::StrCat(Quote(edge.from), " has no type for its output ", edge.output));
      }
    }
  }

  void Attach(const Owner& owner) {
    Graph& graph = model_.graph(owner.graph);
    std::vector<Subgraph> subgraphs;
    size_t first_capture = graph.node(owner.node).inputs.size();
    for (const std::string_view name : owner.names) {
      const auto found = graphs_.find(name);
      subgraphs.push_back(found != graphs_.end() ? Subgraph{found->second}
                                                 : Subgraph{.missing_name = name});
      if (found == graphs_.end()) continue;
      const Graph& child = model_.graph(found->second);
      for (const NodeId id : child.nodes()) {
        if (child.node(id).role != Role::kCapture) continue;
        first_capture = std::min<size_t>(
            first_capture, child.node(id).attributes.Get<int64_t>(kParentIndex).value_or(-1));
      }
    }
    graph.SetCaptureCount(owner.node, graph.node(owner.node).inputs.size() - first_capture);
    model_.SetSubgraphs(graph, owner.node, subgraphs);
  }

  std::string_view text_;
  std::string_view rest_;
  absl::Status status_;
  Model model_{Family::kOnnx};
  absl::flat_hash_map<std::string_view, GraphId> graphs_;
  std::vector<Owner> owners_;
};

}  // namespace

absl::StatusOr<Model> ParseTextForm(std::string_view text) { return Parser(text).Run(); }

}  // namespace graphport
