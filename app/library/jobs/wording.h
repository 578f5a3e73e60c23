// How each kind of client spells the options that a message names.
#pragma once

#include "core/message.h"

namespace volmatch {

enum class Wording { kKeywords, kCommandLine };

/// "max_shift" becomes `max_shift` or --max-shift.
std::string option_name(std::string keyword, Wording wording);

/// What follows a list that leaves out so many items. It is empty for none.
std::string and_more(std::size_t left_out);

std::string worded(const Message& message, Wording wording);

}  // namespace volmatch
