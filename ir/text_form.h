// A compact text form of the IR, for tests and messages. It is not a file format: it leaves out
// large payloads and whatever the IR does not model.
//
//   graph main {
//     x = ge.Data() {index=0} : float32[1,3,?,?]@NCHW
//     p = ge.Data() {index=1} : bool[]
//     k = ge.Const() {value=int32[2](0, 1)} : int32[2]
//     y = ge.If(p, x, _) ^k <then, else> : float32[*], ?
//     out = ge.NetOutput(y, y:1)
//   }
//
// A line holds a node's label, dialect (none for standard ONNX) and type; its inputs, where `_` is
// an empty slot; its control inputs, subgraphs and attributes; and a type for each output, where
// `?` is unknown. `[*]` is an unknown rank. ONNX's boundaries are Input, Capture, Initializer and
// Output nodes. Labels with unusual characters are in double quotes, and `#` starts a comment.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/ir/attribute.h"

namespace graphport {

class Model;

std::string ToText(const Type* type);
std::string ToText(const AttributeValue& value);
std::string ToText(const Model& model);

// The first graph is the root, and a graph's family is that of its first node.
absl::StatusOr<Model> ParseTextForm(std::string_view text);

// Whether a label needs no quotes for this character.
bool IsPlainLabelCharacter(char character);

}  // namespace graphport
