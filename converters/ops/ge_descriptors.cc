#include "graphport/converters/ops/ge_descriptors.h"

#include <algorithm>
#include <array>
#include <vector>

#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/onnx/decoder.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/ops/labels.h"
#include "graphport/converters/ops/refusal.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/ir/text_form.h"

namespace graphport::ops {
namespace {

// By number.
constexpr auto kLayouts = std::to_array<std::string_view>({"NCHW",
                                                           "NHWC",
                                                           "ND",
                                                           "NC1HWC0",
                                                           "FRACTAL_Z",
                                                           "NC1C0HWPAD",
                                                           "NHWC1C0",
                                                           "FSR_NCHW",
                                                           "FRACTAL_DECONV",
                                                           "C1HWNC0",
                                                           "FRACTAL_DECONV_TRANSPOSE",
                                                           "FRACTAL_DECONV_SP_STRIDE_TRANS",
                                                           "NC1HWC0_C04",
                                                           "FRACTAL_Z_C04",
                                                           "CHWN",
                                                           "DECONV_SP_STRIDE8_TRANS",
                                                           "HWCN",
                                                           "NC1KHKWHWC0",
                                                           "BN_WEIGHT",
                                                           "FILTER_HWCK",
                                                           "LOOKUP_LOOKUPS",
                                                           "LOOKUP_KEYS",
                                                           "LOOKUP_VALUE",
                                                           "LOOKUP_OUTPUT",
                                                           "LOOKUP_HITS",
                                                           "C1HWNCoC0",
                                                           "MD",
                                                           "NDHWC",
                                                           "FRACTAL_ZZ",
                                                           "FRACTAL_NZ",
                                                           "NCDHW",
                                                           "DHWCN",
                                                           "NDC1HWC0",
                                                           "FRACTAL_Z_3D",
                                                           "CN",
                                                           "NC",
                                                           "DHWNC",
                                                           "FRACTAL_Z_3D_TRANSPOSE",
                                                           "FRACTAL_ZN_LSTM",
                                                           "FRACTAL_Z_G",
                                                           "FORMAT_RESERVED",
                                                           "ALL",
                                                           "NULL",
                                                           "ND_RNN_BIAS",
                                                           "FRACTAL_ZN_RNN",
                                                           "NYUV",
                                                           "NYUV_A",
                                                           "NCL",
                                                           "FRACTAL_Z_WINO",
                                                           "C1HWC0",
                                                           "FRACTAL_NZ_C0_16",
                                                           "FRACTAL_NZ_C0_32",
                                                           "FRACTAL_NZ_C0_2",
                                                           "FRACTAL_NZ_C0_4",
                                                           "FRACTAL_NZ_C0_8"});

constexpr auto kPlainLayouts = std::to_array<std::string_view>(
    {"ND", "NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NCL", "NC", "CN"});

std::string_view LayoutNamed(std::string_view text, std::optional<int64_t> number) {
  constexpr int64_t kPrimaryMask = 0xff;
  if (number)
    text =
        (*number & kPrimaryMask) < kLayouts.size() ? kLayouts[*number & kPrimaryMask] : "UNKNOWN";
  text = text.substr(0, text.find(':'));
  const bool is_unset = text.empty() || text == "RESERVED" || text == "UNDEFINED" ||
                        text == ge_io::kNoTensorLayout || text == "ALL";
  return is_unset ? "ND" : text;
}

std::optional<IntSpan> OriginShapeOf(const Type& descriptor) {
  const std::optional<IntSpan> sizes = descriptor.attributes.Get<IntSpan>("origin_shape");
  const bool is_set = descriptor.attributes.Get<bool>("origin_shape_initialized")
                          .value_or(sizes && !sizes->empty());
  return is_set ? std::optional(sizes.value_or(IntSpan())) : std::nullopt;
}

}  // namespace

std::string_view StoredLayoutOf(const Type& descriptor) {
  return LayoutNamed(descriptor.layout, descriptor.attributes.Get<int64_t>("format_for_int"));
}

std::string_view OriginLayoutOf(const Type& descriptor) {
  return LayoutNamed(descriptor.attributes.Get<std::string_view>("origin_format").value_or(""),
                     descriptor.attributes.Get<int64_t>("origin_format_for_int"));
}

bool IsPlainLayout(std::string_view layout) {
  return std::ranges::count(kPlainLayouts, layout) != 0;
}

bool IsRearranged(const Type& descriptor) {
  const std::string_view stored = StoredLayoutOf(descriptor);
  const std::string_view origin = OriginLayoutOf(descriptor);
  if (stored == origin || !OriginShapeOf(descriptor) || !IsPlainLayout(origin)) return false;
  return !IsPlainLayout(stored) || (stored != "ND" && origin != "ND");
}

std::string_view LogicalLayoutOf(const Type& descriptor) {
  const std::string_view stored = StoredLayoutOf(descriptor);
  const std::string_view origin = OriginLayoutOf(descriptor);
  if (IsRearranged(descriptor)) return origin;
  return origin == "ND" || !IsPlainLayout(stored) ? stored : origin;
}

const Type* GeDescriptors::StoredType(const Type& descriptor) {
  const auto onnx_type = descriptor.attributes.Get<std::string_view>(kOnnxTypeLabel);
  if (onnx_type && descriptor.element == ElementType::kResource &&
      wire::Validate(*onnx_type, "onnx.TypeProto").ok()) {
    return onnx_io::Decoder(pool_, 0).DecodeType(*onnx_type);
  }
  return pool_.TensorType(descriptor.element, descriptor.shape);
}

const Type* GeDescriptors::LogicalType(const Type& descriptor) {
  const Type*& logical = logical_types_[&descriptor];
  if (logical != nullptr) return logical;
  if (!IsRearranged(descriptor)) return logical = StoredType(descriptor);
  const IntSpan sizes = OriginShapeOf(descriptor).value_or(IntSpan());
  const bool has_rank = sizes != IntSpan{ge_io::kUnknownRank};
  return logical = has_rank ? pool_.TensorType(descriptor.element, sizes)
                            : pool_.TensorType(descriptor.element, std::nullopt);
}

const Type* GeDescriptors::Describe(const Type* logical, std::string_view layout, bool boundary) {
  const auto known = std::ranges::find(kLayouts, layout.empty() ? "ND" : layout);
  Require(known != kLayouts.end(), "GE has no layout ", layout);
  const Type*& descriptor = descriptors_[{logical, *known, boundary}];
  if (descriptor == nullptr) descriptor = NewDescriptor(logical, *known, boundary);
  return descriptor;
}

const Type* GeDescriptors::NewDescriptor(const Type* logical, std::string_view layout,
                                         bool boundary) {
  Require(logical != nullptr, "the type of a value is not known");
  const bool is_sequence = logical->kind == TypeKind::kSequence;
  const ge_io::DataType* const dtype =
      ge_io::FindDataType(is_sequence ? ElementType::kResource : logical->element);
  if ((!logical->is_tensor() && !is_sequence) || dtype == nullptr ||
      dtype->element == ElementType::kUndefined) {
    Refuse("GE has no type ",
           logical->is_tensor() ? std::string(NameOf(logical->element)) : ToText(logical));
  }
  const std::optional<Shape> shape = is_sequence ? Shape() : logical->shape;
  std::vector<Dim> dims;
  std::vector<int64_t> sizes;
  for (const Dim& dim : shape.value_or(Shape())) {
    dims.push_back(boundary ? dim : Dim{dim.size});
    sizes.push_back(dim.size);
  }
  if (!shape) sizes = {ge_io::kUnknownRank};
  const int64_t number = std::ranges::find(kLayouts, layout) - kLayouts.begin();
  std::vector<const Attribute*> attributes;
  if (is_sequence) {
    wire::Writer message;
    onnx_io::EncodeType(*logical, message);
    attributes.push_back(pool_.NewAttribute(kOnnxTypeLabel, message.ToString()));
  }
  attributes.insert(attributes.end(),
                    {pool_.New(Attribute{"format_for_int", number}),
                     pool_.New(Attribute{"origin_data_type", dtype->name}),
                     pool_.New(Attribute{"origin_format", layout}),
                     pool_.New(Attribute{"origin_format_for_int", number}),
                     pool_.New(Attribute{"origin_shape", IntSpan(pool_.CopyArray(sizes))}),
                     pool_.New(Attribute{"origin_shape_initialized", true})});
  return pool_.Intern({.element = dtype->element,
                       .shape = shape ? std::optional<Shape>(dims) : std::nullopt,
                       .layout = layout,
                       .attributes = pool_.NewAttributes(attributes)});
}

}  // namespace graphport::ops
