// The node that a rule translates.
//
// Op notes what the rule reads. Afterwards the node is refused if it has an input that the rule did
// not take, an attribute that the rule did not read and that differs from its default, or a used
// output that the rule did not set. So a rule handles what it understands, and nothing is ignored.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "graphport/converters/ops/builder.h"

namespace graphport {
class Graph;
class Model;
struct Node;
}  // namespace graphport

namespace graphport::ops {

struct GeSignature;
struct Invocation;
struct OnnxSchema;

struct OnnxForm {
  Values inputs;
  Attributes attributes;
};

// A node in the form that rules take.
struct OpCall {
  std::string_view type;
  Values inputs;  // For GE, in the signature's order.
  Attributes attributes;
  Types output_types;        // What inference or the file says; null where nothing does.
  std::vector<bool> wanted;  // For each output: whether something reads it.
  const OnnxSchema* schema = nullptr;
  int opset = kRuleOpset;
  OnnxForm as_written;                     // Before attributes became inputs.
  const GeSignature* signature = nullptr;  // Null for ONNX, and for GE's framework nodes.
  std::vector<size_t> port_ends;           // For each input port: where its values end.
  const Node* node = nullptr;              // Null if a rule made the call.
  const Invocation* invocation = nullptr;  // Of the node's graph.
  Values captures;
};

class Op : public Builder {
 public:
  Op(Translator& translator, OpCall call);

  std::string_view type() const { return call_.type; }
  // For ONNX. Attributes that later became inputs are inputs already; see onnx_forms.h.
  int opset() const { return call_.opset; }

  // Inputs, by position or by GE's port name. In refuses a missing one.
  size_t input_count() const { return call_.inputs.size(); }
  Value In(size_t index);
  Value In(std::string_view port);
  Value Optional(size_t index);
  Value Optional(std::string_view port);
  Values Inputs(size_t first = 0);
  Values Inputs(std::string_view repeated_port);

  // Attributes. An absent one has the operator's default, or else refuses the node.
  bool Has(std::string_view name) const { return call_.attributes.Has(name); }
  int64_t Int(std::string_view name);
  bool Bool(std::string_view name) { return Int(name) != 0; }
  float Float(std::string_view name);
  std::string_view String(std::string_view name);
  Ints IntList(std::string_view name);
  Ints IntList(std::string_view name, const Ints& otherwise) {
    return Has(name) ? IntList(name) : otherwise;
  }
  Floats FloatList(std::string_view name);
  List<std::string_view> StringList(std::string_view name);
  List<Ints> IntRowList(std::string_view name);
  // From the family's own numbering.
  ElementType Element(std::string_view name);
  const Attribute& Read(std::string_view name);
  // Says that these cannot change the result.
  void Ignore(std::initializer_list<std::string_view> names);

  // Outputs.
  size_t output_count() const { return call_.wanted.size(); }
  bool Wanted(size_t index) const { return index < output_count() && call_.wanted[index]; }
  // For ONNX, the inferred type. For GE, the descriptor's logical type, which is trustworthy only
  // in a dump taken after shape inference; it has no rank if the descriptor has no sizes.
  const Type* OutType(size_t index = 0) const;
  // An index past the node's outputs is fine.
  void Set(size_t index, Value value);
  void Return(Value value) { Set(0, value); }
  void Return(const Values& values);
  // Towards GE: the node becomes this operator, which has the same outputs.
  void ReturnGe(std::string_view type, const Values& inputs, const Attrs& attributes = {},
                std::string_view layout = "");

  // For GE: the descriptors as the file has them, for rules about layouts. They may be null.
  const Type* InputDescriptor(size_t slot) const;
  const Type* OutputDescriptor(size_t index) const;

  // Subgraphs. Call translates one in place, and returns its results. For ONNX `arguments` are its
  // inputs; for GE they stand for the node's inputs, to which its Data nodes are bound.
  size_t subgraph_count() const;
  size_t SubgraphIndex(std::string_view attribute);
  const Graph& subgraph(size_t index) const;
  Values Call(size_t index, const Values& arguments);

  // For ONNX: translates the operator's own function body.
  void ExpandFunction();

  // For the translator: the checks that the comment above lists, and then the outputs.
  Values Finish();

 private:
  const Attribute* Find(std::string_view name);
  const Attribute* DefaultOf(std::string_view name) const;
  bool Matters(const Attribute& attribute) const;
  std::pair<size_t, size_t> RangeOf(std::string_view port) const;

  OpCall call_;
  std::vector<bool> inputs_taken_;
  std::vector<bool> attributes_read_;
  Values outputs_;
};

}  // namespace graphport::ops
