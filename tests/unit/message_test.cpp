#include <gtest/gtest.h>

#include "core/errors.h"

namespace volmatch {
namespace {

std::string as_keyword(Setting setting) { return setting == Setting::kFrame ? "frame=" : "other="; }

TEST(Message, KeepsItsSettingsWhenItIsPassedOn) {
  const InputError inner("choose one with ", Setting::kFrame, ".");
  const InputError outer(std::string("a.nii"), ": ", inner.message());
  EXPECT_EQ(outer.kind(), ErrorKind::kInput);
  EXPECT_EQ(outer.message().worded(as_keyword), "a.nii: choose one with frame=.");
  EXPECT_STREQ(outer.what(), "a.nii: choose one with the frame setting.");
}

TEST(Message, EditsOnlyItsText) {
  const Message message("a", "b", Setting::kFrame, "c");
  EXPECT_EQ(message.edited([](std::string& text) { text += '!'; }).worded(as_keyword), "ab!frame=c!");
  EXPECT_TRUE(Message("").empty());
}

}  // namespace
}  // namespace volmatch
