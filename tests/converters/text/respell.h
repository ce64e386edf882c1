// Writes a message as protobuf text, choosing at random among all that the syntax allows.
#pragma once

#include <string>

#include "google/protobuf/message.h"
#include "graphport/tests/converters/wire/random_message.h"

namespace graphport::text {

std::string Respell(const google::protobuf::Message& message, wire::Random& random);

}  // namespace graphport::text
