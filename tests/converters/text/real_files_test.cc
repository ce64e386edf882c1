// Files that others wrote: GE's dumps, and the models that ship with ONNX.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "graphport/converters/text/reader.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "gtest/gtest.h"

namespace graphport::text {
namespace {

namespace fs = std::filesystem;
using wire::Root;

std::string Contents(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

TEST(RealFilesTest, GeDumpsComeBackByteForByte) {
  const char* const folder = std::getenv("GRAPHPORT_REFERENCE_DIR");
  if (folder == nullptr) GTEST_SKIP() << "GRAPHPORT_REFERENCE_DIR is not set";
  int count = 0;
  for (const char* const part : {"corpus", "recorded"}) {
    for (const fs::path& path : fs::recursive_directory_iterator(fs::path(folder) / part)) {
      const bool is_view = path.filename().string().starts_with("ge_onnx_");
      if (path.extension() != ".txt" && !is_view) continue;
      const std::string text = Contents(path);
      if (!is_view && text.find("graph {\n") == std::string::npos) continue;
      const Root root = is_view ? Root::kOnnxModel : Root::kGeModel;
      ASSERT_EQ(DetectRoot(text), root) << path;
      EXPECT_TRUE(wire::BinaryToText(wire::TextToBinary(text, root).value(), root).value() == text)
          << path;
      ++count;
    }
  }
  EXPECT_GT(count, 0);
}

TEST(RealFilesTest, OnnxModelsMatchTextFormat) {
  if (!fs::is_directory(GRAPHPORT_ONNX_TEST_DATA)) GTEST_SKIP() << "ONNX's test data is missing";
  for (const fs::path& path : fs::recursive_directory_iterator(GRAPHPORT_ONNX_TEST_DATA)) {
    if (path.extension() != ".onnx") continue;
    const std::string bytes = Contents(path);
    const auto model = wire::NewMessage(Root::kOnnxModel);
    ASSERT_TRUE(model->ParseFromString(bytes)) << path;
    const std::string text = wire::BinaryToText(bytes, Root::kOnnxModel).value();
    EXPECT_TRUE(text == wire::PrintWithTextFormat(*model)) << path;
    EXPECT_TRUE(wire::TextToBinary(text, Root::kOnnxModel).value() == wire::Serialize(*model))
        << path;
  }
}

}  // namespace
}  // namespace graphport::text
