// Prints the seconds that libonnx takes to set up its operator schemas.
#include <onnx/defs/schema.h>

#include <chrono>
#include <iostream>

int main() {
  const auto start = std::chrono::steady_clock::now();
  const bool is_found = onnx::OpSchemaRegistry::Schema("Relu") != nullptr;
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return is_found ? 0 : 1;
}
