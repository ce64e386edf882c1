// Decodes the common parts of a quoted string many bytes at a time.
//
// Each function appends what it decodes from `at` on, and returns where it stopped: at anything
// that it does not handle, or some way before `end`.
#pragma once

#include <cstring>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/text/byte_block.h"

namespace graphport::text {

// The characters that end a string or cannot be in one.
inline ByteFlags StringEnders(ByteBlock block, char quote) {
  return (block == static_cast<uint8_t>(quote)) | (block == '\n') | (block == 0);
}

// Characters that stand for themselves.
inline const char* CopyPlain(const char* at, const char* end, char quote, Buffer& out) {
  while (end - at >= kBlockSize) {
    const ByteBlock block = LoadBlock(at);
    char* const room = out.Room(kBlockSize);
    std::memcpy(room, &block, kBlockSize);
    const ptrdiff_t plain = FirstFlag(StringEnders(block, quote) | (block == '\\'));
    out.Commit(room + plain);
    if (plain < kBlockSize) return at + plain;
    at += kBlockSize;
  }
  return at;
}

// What printers write for binary data: plain characters, \n \r \t \" \' \\, and three octal digits.
// Also stops after a stretch without escapes.
const char* DecodePrinted(const char* at, const char* end, char quote, Buffer& out);

}  // namespace graphport::text
