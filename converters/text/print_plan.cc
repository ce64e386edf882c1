#include "graphport/converters/text/print_plan.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/converters/wire/canonical.h"

namespace graphport::text {
namespace {

using wire::FieldSchema;
using wire::MessageSchema;
using wire::Range;
using Kind = PrintStep::Kind;

// The wire bytes of a batch. Its text should stay in a core's cache until the sink has taken it.
constexpr size_t kBatchSize = size_t{128} << 10;

// Up to this size a Writer is one step, which saves walking its fields on one core.
constexpr size_t kLargestWholeWriter = 2 * wire::kRunSize;

class Planner {
 public:
  absl::StatusOr<PrintPlan> Plan(const wire::OutputDocument& document, wire::Root root) && {
    const MessageSchema& type = wire::RootSchema(root);
    if (root == wire::Root::kGeGraph) {
      for (const auto& graph : document.graphs) ABSL_RETURN_IF_ERROR(AddGraph(graph, type, 0));
      return std::move(plan_);
    }
    const Range fields = plan_.rope.Append(document.fields);
    const size_t graphs_offset = plan_.rope.FindFieldAbove(wire::kGraphField, fields);
    const FieldSchema& graph_field = *type.Find(wire::kGraphField);
    ABSL_RETURN_IF_ERROR(AddFields({fields.begin, graphs_offset}, type, 0));
    for (const auto& graph : document.graphs) {
      Add({Kind::kOpenMessage, 0, &graph_field});
      ABSL_RETURN_IF_ERROR(AddGraph(graph, *graph_field.message, 1));
      Add({Kind::kCloseMessage, 0, &graph_field});
    }
    ABSL_RETURN_IF_ERROR(AddFields({graphs_offset, fields.end}, type, 0));
    return std::move(plan_);
  }

 private:
  absl::Status AddGraph(const std::vector<wire::Writer>& graph, const MessageSchema& type,
                        int depth) {
    for (const wire::Writer& writer : graph) {
      ABSL_RETURN_IF_ERROR(AddFields(plan_.rope.Append(writer), type, depth));
    }
    return absl::OkStatus();
  }

  absl::Status AddFields(Range fields, const MessageSchema& type, int depth) {
    if (fields.size() > kLargestWholeWriter) return AddValues({&fields, 1}, type, depth);
    Add({Kind::kFields, depth, nullptr, fields, &type});
    return absl::OkStatus();
  }

  absl::Status AddValues(std::span<const Range> parts, const MessageSchema& type, int depth) {
    return wire::VisitValues(plan_.rope, parts, type, [&](const wire::FieldValue& value) {
      return AddValue(value, type, depth);
    });
  }

  absl::Status AddValue(const wire::FieldValue& value, const MessageSchema& type, int depth) {
    const FieldSchema& field = value.field;
    if (field.repeated && value.whole.size() <= kBatchSize) {
      AddOrExtend({Kind::kFields, depth, &field, value.whole, &type});
    } else if (field.is_number()) {
      AddSlices({Kind::kNumbers, depth, &field, value.parts.front()});
    } else if (field.message == nullptr) {
      Add({Kind::kOpenString, depth, &field});
      AddSlices({Kind::kStringBytes, depth, &field, value.parts.front()});
      Add({Kind::kCloseString, depth, &field});
    } else {
      Add({Kind::kOpenMessage, depth, &field});
      ABSL_RETURN_IF_ERROR(AddValues(value.parts, *field.message, depth + 1));
      Add({Kind::kCloseMessage, depth, &field});
    }
    return absl::OkStatus();
  }

  // Cuts a string or a run of numbers, never within a number.
  void AddSlices(PrintStep step) {
    static_assert(kBatchSize % sizeof(double) == 0);
    const size_t end = step.bytes.end;
    do {
      size_t cut = std::min(step.bytes.begin + kBatchSize, end);
      if (step.field->wire_type == wire::WireType::kVarint) {
        while (cut != end && static_cast<uint8_t>(plan_.rope.At(cut - 1)) >= 0x80) ++cut;
      }
      step.bytes.end = cut;
      Add(step);
      step.bytes.begin = cut;
    } while (step.bytes.begin != end);
  }

  // Joins neighbouring values of one repeated field.
  void AddOrExtend(const PrintStep& step) {
    if (batch_size_ < kBatchSize) {
      PrintStep& last = plan_.batches.back().back();
      if (last.kind == step.kind && last.field == step.field &&
          last.bytes.end == step.bytes.begin) {
        last.bytes.end = step.bytes.end;
        batch_size_ += step.bytes.size();
        return;
      }
    }
    Add(step);
  }

  void Add(const PrintStep& step) {
    if (batch_size_ >= kBatchSize) {
      plan_.batches.emplace_back();
      batch_size_ = 0;
    }
    plan_.batches.back().push_back(step);
    batch_size_ += step.bytes.size() + 1;
  }

  PrintPlan plan_;
  size_t batch_size_ = kBatchSize;  // As if full, while there is none.
};

}  // namespace

absl::StatusOr<PrintPlan> PlanPrinting(const wire::OutputDocument& document, wire::Root root) {
  return Planner().Plan(document, root);
}

}  // namespace graphport::text
