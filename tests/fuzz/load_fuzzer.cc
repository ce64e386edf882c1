// Any file is refused or loads, and can then be saved without translation. The corpus decides which
// reader this exercises: that of .om files, of GE's view or of TorchAir's text.
#include "graphport/tests/fuzz/round_trip.h"

namespace graphport::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::StatusOr<Model> model = LoadInput(AsBytes(data, size));
  if (model.ok()) {
    SaveAndLoad(*std::move(model), kFormatNames[size % kFormatNames.size()].format);
  }
  return 0;
}

}  // namespace graphport::fuzz
