// The peer for GE text: libprotobuf's TextFormat parses one file and prints another.

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "ge.pb.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/text_format.h"

namespace {

namespace protobuf = google::protobuf;

constexpr int kBlockSize = 1 << 20;

int OpenOrExit(const char* path, int flags) {
  const int file = open(path, flags, 0666);
  if (file < 0) {
    std::perror(path);
    std::exit(2);
  }
  return file;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: text_format_peer IN OUT\n", stderr);
    return 2;
  }
  // An arena and large blocks show the library at its best.
  protobuf::Arena arena;
  auto* model = protobuf::Arena::Create<ge::proto::ModelDef>(&arena);
  protobuf::io::FileInputStream input(OpenOrExit(argv[1], O_RDONLY), kBlockSize);
  if (!protobuf::TextFormat::Parse(&input, model)) return 2;
  protobuf::io::FileOutputStream output(OpenOrExit(argv[2], O_WRONLY | O_CREAT | O_TRUNC),
                                        kBlockSize);
  return protobuf::TextFormat::Print(*model, &output) && output.Close() ? 0 : 2;
}
