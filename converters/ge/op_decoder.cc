#include "graphport/converters/ge/op_decoder.h"

#include <algorithm>
#include <charconv>

#include "graphport/converters/ge/fields.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/mapping/rest.h"

namespace graphport::ge_io {
namespace {

// Whether the exporter would write these very strings: one a slot, then distinct control edges.
// For a node without edges it would write none.
bool IsRegular(const SmallList<std::string_view>& inputs, size_t slot_count) {
  if (std::ranges::all_of(inputs, &std::string_view::empty)) return inputs.empty();
  if (inputs.size() < slot_count) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Reference reference = ParseReference(inputs[i]);
    const bool is_control = reference.output == Reference::kControl;
    if (!reference.is_as_we_write_it || is_control != (i >= slot_count)) return false;
  }
  if (inputs.size() - slot_count < 2) return true;
  SmallList<std::string_view> controls(inputs.begin() + static_cast<ptrdiff_t>(slot_count),
                                       inputs.end());
  std::ranges::sort(controls);
  return std::ranges::adjacent_find(controls) == controls.end();
}

template <typename Slot>
absl::Span<Slot> NewSlots(const SmallList<const Type*>& types, Pool& pool) {
  const absl::Span<Slot> slots = pool.NewArray<Slot>(types.size());
  for (size_t i = 0; i < types.size(); ++i) slots[i].type = types[i];
  return slots;
}

}  // namespace

Reference ParseReference(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {.is_as_we_write_it = text.empty()};
  Reference reference{.node = text.substr(0, colon), .is_connected = true};
  const std::string_view suffix = text.substr(colon + 1);
  // Like GE, this reads as many digits as there are, and none as 0.
  const auto [end, error] = std::from_chars(suffix.begin(), suffix.end(), reference.output);
  if (error == std::errc::result_out_of_range) reference.output = suffix[0] == '-' ? -1 : INT64_MAX;
  const bool is_plain_number = error == std::errc() && end == suffix.end() && suffix[0] > '0';
  reference.is_as_we_write_it = is_plain_number || suffix == "0" || suffix == "-1";
  reference.output = std::max(reference.output, Reference::kControl);
  return reference;
}

DecodedOp DecodeOp(std::string_view message, Decoder& decoder, Pool& pool) {
  Node& node = *pool.New(Node{.dialect = kGeDialect});
  SmallList<std::string_view> inputs;
  SmallList<const Type*> input_types;
  SmallList<const Type*> output_types;
  SmallList<Subgraph> subgraphs;
  absl::InlinedVector<const Attribute*, 64> attributes;
  RestCollector rest;
  for (const wire::Field& field : wire::Fields(message)) {
    switch (field.number) {
      case OpField::kName:
        node.name = field.bytes;
        break;
      case OpField::kType:
        node.type = field.bytes;
        break;
      case OpField::kInput:
        inputs.push_back(field.bytes);
        break;
      case OpField::kAttr:
        attributes.push_back(decoder.DecodeAttribute(field.bytes));
        break;
      case OpField::kId:
        node.number = field.AsInt();
        break;
      case OpField::kInputDesc:
        input_types.push_back(decoder.DecodeType(field.bytes));
        break;
      case OpField::kOutputDesc:
        output_types.push_back(decoder.DecodeType(field.bytes));
        break;
      case OpField::kSubgraphName:
        subgraphs.push_back({.missing_name = field.bytes});
        break;
      default:
        rest.Add(field);
    }
  }
  if (!IsRegular(inputs, input_types.size())) {
    for (const wire::Field& field : wire::Fields(message)) {
      if (field.number == OpField::kInput) rest.Add(field);
    }
  }
  node.role = GeRoleOf(node.type);
  node.attributes = pool.NewAttributes(attributes);
  node.inputs = NewSlots<Input>(input_types, pool);
  node.outputs = NewSlots<Output>(output_types, pool);
  node.subgraphs = pool.CopyArray(absl::MakeConstSpan(subgraphs));
  node.rest = rest.Finish(pool);
  return {&node, pool.CopyArray(StringSpan(inputs))};
}

}  // namespace graphport::ge_io
