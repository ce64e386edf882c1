// The edits that Python offers. Each checks what the IR takes for granted, and an error changes
// nothing. Converting an argument can run Python code, so handles are resolved after that.
#pragma once

#include <optional>
#include <vector>

#include "graphport/tools/python/tensors.h"

namespace graphport::python {

using OptionalValue = std::optional<ValueHandle>;

NodeHandle AddNode(const GraphHandle& graph, const Text& type,
                   const std::vector<OptionalValue>& inputs,
                   const std::optional<nb::dict>& attributes, const Text& name,
                   uint32_t output_count, const std::optional<Text>& domain);
ValueHandle AddConstant(const GraphHandle& graph, nb::handle array, const Text& name);
ValueHandle AddInput(const GraphHandle& graph, const Text& name, const TypeValue& type);
void SetOutputs(const GraphHandle& graph, const std::vector<ValueHandle>& values);
void RemoveNode(const GraphHandle& graph, const NodeHandle& node);

void RenameNode(const NodeHandle& node, const Text& name);
void SetInput(const NodeHandle& node, uint32_t index, const OptionalValue& value);
void SetAttribute(const NodeHandle& node, const Text& name, nb::handle value);
void RemoveAttribute(const NodeHandle& node, const Text& name);
void AddControlInput(const NodeHandle& node, const NodeHandle& before);
void RemoveControlInput(const NodeHandle& node, const NodeHandle& before);

void ReplaceUses(const ValueHandle& value, const ValueHandle& replacement);
void SetType(const ValueHandle& value, const TypeValue& type);
void SetArray(const ValueHandle& value, nb::handle array);
void RenameValue(const ValueHandle& value, const Text& name);

}  // namespace graphport::python
