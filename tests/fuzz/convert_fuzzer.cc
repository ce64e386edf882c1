// A model that loads is translated to a sound model or refused, and what is saved loads again.
#include "graphport/converters/ops/translate.h"
#include "graphport/ir/verifier.h"
#include "graphport/tests/fuzz/round_trip.h"

namespace graphport::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::StatusOr<Model> model = LoadInput(AsBytes(data, size));
  if (!model.ok()) return 0;
  SaveAndLoad(*model, kFormatNames[size % kFormatNames.size()].format);

  const Family target = model->family() == Family::kGe ? Family::kOnnx : Family::kGe;
  if (!Translate(*model, target, {.mode = TranslateMode::kKnown}).ok()) return 0;
  const absl::Status verified = ToStatus(Verify(*model));
  Require(verified.ok(), "the translated model is sound", verified.message());
  SaveAndLoad(*std::move(model), FormatOf(target, true));
  return 0;
}

}  // namespace graphport::fuzz
