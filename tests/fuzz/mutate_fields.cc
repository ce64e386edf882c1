#include "graphport/tests/fuzz/mutate_fields.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "graphport/converters/text/reader.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "graphport/tests/converters/wire/random_message.h"
#include "graphport/tests/fuzz/libfuzzer.h"

namespace graphport::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// One value of a field. `index` is 0 in a singular field.
struct Site {
  const Reflection& reflection() const { return *message->GetReflection(); }
  Message& Child() const {
    return field->is_repeated() ? *reflection().MutableRepeatedMessage(message, field, index)
                                : *reflection().MutableMessage(message, field);
  }
  std::string String() const {
    return field->is_repeated() ? reflection().GetRepeatedString(*message, field, index)
                                : reflection().GetString(*message, field);
  }

  Message* message;
  const FieldDescriptor* field;
  int index;
};

void CollectSites(Message& message, std::vector<Site>& sites) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const int count = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
    for (int index = 0; index < count; ++index) {
      const Site site{&message, field, index};
      sites.push_back(site);
      if (field->message_type() != nullptr) CollectSites(site.Child(), sites);
    }
  }
}

std::unique_ptr<Message> ParseModel(std::string_view file) {
  if (const std::optional<wire::Root> root = text::DetectRoot(file)) {
    if (auto model = wire::ParseWithTextFormat(file, *root)) return model;
  }
  constexpr char kIrVersionTag = 0x08;
  auto model = wire::NewMessage(file.starts_with(kIrVersionTag) ? wire::Root::kOnnxModel
                                                                : wire::Root::kGeModel);
  return model->ParseFromString(file) ? std::move(model) : nullptr;
}

class Mutator {
 public:
  Mutator(Message& model, Message* donor, wire::Random& random) : random_(random) {
    CollectSites(model, sites_);
    if (donor != nullptr) CollectSites(*donor, donor_sites_);
  }

  void Run() {
    if (sites_.empty()) return;
    const Site site = sites_[random_.Below(sites_.size())];
    if (random_.OneIn(6)) return Remove(site);
    if (random_.OneIn(10)) {
      const auto& type = *site.message->GetDescriptor();
      return Set({site.message, type.field(static_cast<int>(random_.Below(type.field_count()))), 0},
                 true);
    }
    Set(site, random_.OneIn(4));
  }

 private:
  static void Remove(const Site& site) {
    if (!site.field->is_repeated()) return site.reflection().ClearField(site.message, site.field);
    const int count = site.reflection().FieldSize(*site.message, site.field);
    for (int i = site.index; i + 1 < count; ++i) {
      site.reflection().SwapElements(site.message, site.field, i, i + 1);
    }
    site.reflection().RemoveLast(site.message, site.field);
  }

  // A value of the same field somewhere else, if there is one.
  std::optional<Site> FindLike(const Site& site) {
    std::vector<Site> like = donor_sites_.empty() ? sites_ : donor_sites_;
    std::erase_if(like, [&](const Site& other) { return other.field != site.field; });
    return like.empty() ? std::nullopt : std::optional(like[random_.Below(like.size())]);
  }

  int64_t NewInt() {
    constexpr auto kEdges = std::to_array<int64_t>(
        {INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX, 1LL << 32, 1LL << 62, 1LL << 20, 1LL << 27});
    if (random_.OneIn(4)) return kEdges[random_.Below(kEdges.size())];
    return static_cast<int64_t>(random_.Below(random_.OneIn(3) ? 48 : 8)) - 2;
  }

  float NewFloat() {
    constexpr std::array kValues = {0.F, -0.F, 1.F, -1.F, .5F, 2.F, 1e-30F, 1e30F, INFINITY, NAN};
    return kValues[random_.Below(kValues.size())];
  }

  std::string NewString(const Site& site) {
    const std::optional<Site> like = FindLike(site);
    if (like && random_.OneIn(2)) return like->String();
    const bool exists =
        !site.field->is_repeated() || site.reflection().FieldSize(*site.message, site.field) > 0;
    std::string bytes = exists ? site.String() : "";
    const size_t size = bytes.size();
    // Shapes, axes and indices are tensors of 32-bit or 64-bit numbers.
    if (site.field->name().ends_with("data") && size != 0 && size % 4 == 0 && !random_.OneIn(4)) {
      const int64_t number = NewInt();
      const size_t width = size % 8 == 0 && !random_.OneIn(4) ? 8 : 4;
      return bytes.replace(width * random_.Below(size / width), width,
                           reinterpret_cast<const char*>(&number), width);
    }
    bytes.resize(size + 16);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
    return bytes;
  }

  void SetMessage(const Site& site, bool appends) {
    const std::optional<Site> like = FindLike(site);
    // It may hold the site, or lie inside it.
    const std::string bytes = like ? wire::Serialize(like->Child()) : "";
    Message& target =
        appends ? *site.reflection().AddMessage(site.message, site.field) : site.Child();
    if (!target.ParseFromString(bytes)) target.Clear();
  }

  void Set(const Site& site, bool may_append) {
    const bool appends = may_append && site.field->is_repeated();
    const auto put = [&](auto set, auto set_repeated, auto add, const auto& value) {
      const Reflection& reflection = site.reflection();
      if (appends) return (reflection.*add)(site.message, site.field, value);
      if (!site.field->is_repeated()) return (reflection.*set)(site.message, site.field, value);
      (reflection.*set_repeated)(site.message, site.field, site.index, value);
    };
    using R = Reflection;
    using SetString = void (R::*)(Message*, const FieldDescriptor*, std::string) const;
    switch (site.field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
        return put(&R::SetInt32, &R::SetRepeatedInt32, &R::AddInt32, NewInt());
      case FieldDescriptor::CPPTYPE_INT64:
        return put(&R::SetInt64, &R::SetRepeatedInt64, &R::AddInt64, NewInt());
      case FieldDescriptor::CPPTYPE_UINT32:
        return put(&R::SetUInt32, &R::SetRepeatedUInt32, &R::AddUInt32, NewInt());
      case FieldDescriptor::CPPTYPE_UINT64:
        return put(&R::SetUInt64, &R::SetRepeatedUInt64, &R::AddUInt64, NewInt());
      case FieldDescriptor::CPPTYPE_ENUM:
        return put(&R::SetEnumValue, &R::SetRepeatedEnumValue, &R::AddEnumValue, NewInt());
      case FieldDescriptor::CPPTYPE_BOOL:
        return put(&R::SetBool, &R::SetRepeatedBool, &R::AddBool, random_.OneIn(2));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return put(&R::SetFloat, &R::SetRepeatedFloat, &R::AddFloat, NewFloat());
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return put(&R::SetDouble, &R::SetRepeatedDouble, &R::AddDouble, NewFloat());
      case FieldDescriptor::CPPTYPE_STRING:
        return put(static_cast<SetString>(&R::SetString), &R::SetRepeatedString, &R::AddString,
                   NewString(site));
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return SetMessage(site, appends);
    }
  }

  wire::Random& random_;
  std::vector<Site> sites_;
  std::vector<Site> donor_sites_;
};

}  // namespace

std::optional<std::string> MutateFields(std::string_view model, std::string_view donor,
                                        unsigned seed) {
  const std::unique_ptr<Message> message = ParseModel(model);
  if (message == nullptr) return std::nullopt;
  const std::unique_ptr<Message> other = ParseModel(donor);
  wire::Random random(seed);
  do {
    Mutator(*message, other.get(), random).Run();
  } while (random.OneIn(4));
  return wire::Serialize(*message);
}

}  // namespace graphport::fuzz
