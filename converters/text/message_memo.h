// Remembers the wire bytes of small messages by their text. Dumps repeat a few attributes and
// tensor descriptors over and over, and comparing text is several times faster than parsing it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {

// For one thread and one text, to which it refers.
class alignas(64) MessageMemo {
 public:
  struct Key {
    std::string_view text;  // From "{" to "}". Empty if the message is not one to remember.
    const wire::MessageSchema* type = nullptr;
    int nesting = 0;
    uint32_t hash = 0;
  };

  // `graph_indent` is how many spaces come before a graph's own fields.
  explicit MessageMemo(size_t graph_indent);

  // Guesses from indentation where the message at the start of `rest` ends. A wrong guess is
  // harmless as long as only keys that parsing has confirmed are added.
  Key KeyFor(std::string_view rest, const wire::FieldSchema& field, int nesting) const {
    // A node's own messages, and the attributes of those; nodes themselves are all different.
    constexpr int kInNode = wire::kGraphNesting + 2;
    const bool may_recur = nesting == kInNode || (nesting == kInNode + 1 && field.repeated);
    return may_recur ? MakeKey(rest, *field.message, nesting) : Key{};
  }

  // The message's fields as wire bytes, or empty. They last until the next Add.
  std::string_view Find(const Key& key);
  void Add(const Key& key, std::string_view bytes);

 private:
  struct Entry {
    Key key;
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  Key MakeKey(std::string_view rest, const wire::MessageSchema& type, int nesting) const;

  size_t graph_indent_;
  std::vector<Entry> entries_;
  Buffer bytes_;
};

}  // namespace graphport::text
