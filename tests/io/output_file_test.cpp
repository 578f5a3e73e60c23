#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "core/errors.h"
#include "io/write/pending_file.h"
#include "tests/io/scratch_folder.h"

namespace volmatch::io {
namespace {

namespace fs = std::filesystem;

using OutputFile = ScratchFolder;

TEST_F(OutputFile, TakesItsNameOnlyWhenCommitted) {
  PendingFile first(put("out", "earlier"));
  first.append("first");
  {
    PendingFile abandoned(folder / "out");
    abandoned.append("second");
  }
  EXPECT_EQ(contents("out"), "earlier");
  first.commit();
  EXPECT_EQ(contents("out"), "first");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(OutputFile, WritesThroughLinks) {
  fs::create_symlink("target", folder / "link");
  for (const char* text : {"while the link dangles", "again"}) {
    write_text(folder / "link", text);
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
    EXPECT_EQ(contents("target"), text);
  }
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THROW(write_text(folder / "loop", "text"), OutputError);
}

TEST_F(OutputFile, KeepsPermissionsAndOtherwiseFollowsTheUmask) {
  fs::permissions(put("kept", "earlier"), fs::perms(0640));
  const mode_t earlier = umask(002);
  write_text(folder / "kept", "text");
  write_text(folder / "new", "text");
  umask(earlier);
  EXPECT_EQ(fs::status(folder / "kept").permissions(), fs::perms(0640));
  EXPECT_EQ(fs::status(folder / "new").permissions(), fs::perms(0664));
}

TEST_F(OutputFile, WritesIntoAPipeAndLeavesItThere) {
  const fs::path pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  check_writable(pipe);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  write_text(pipe, "text");
  char received[8] = {};
  EXPECT_EQ(read(reader, received, sizeof(received)), 4);
  close(reader);
  EXPECT_STREQ(received, "text");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(OutputFile, CheckNamesTheCauseAndLeavesNothing) {
  check_writable(folder / "new");
  check_writable(folder / std::string(255, 'n'));
  check_writable(put("old", "earlier"));
  EXPECT_THAT([&] { check_writable(folder / "absent" / "out"); }, fails_saying<OutputError>("Create its folder"));
  EXPECT_THAT([&] { check_writable(folder); }, fails_saying<OutputError>("name of a file"));
  EXPECT_THROW(check_writable(folder / std::string(256, 'n')), OutputError);
  EXPECT_THROW(check_writable(folder / "old" / "out"), OutputError);
  EXPECT_THROW(check_writable(""), OutputError);
  EXPECT_EQ(contents("old"), "earlier");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(OutputFile, NeverIsAnInputUnderAnyName) {
  const fs::path header =
      put("in.nhdr", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 1\nencoding: raw\ndata file: voxels\n");
  const fs::path data = put("voxels", "v");
  fs::create_symlink(header, folder / "soft");
  fs::create_hard_link(header, folder / "hard");
  for (const fs::path& output : {header, data, folder / "soft", folder / "hard", folder / "." / "in.nhdr"}) {
    EXPECT_THAT([&] { check_distinct({header}, {output}); }, fails_saying<UsageError>("would overwrite the input"));
  }
  EXPECT_THROW(check_distinct({folder}, {put("slice1.tif", "II")}), UsageError);
  EXPECT_THROW(check_distinct({put("points.csv", "1,2,3")}, {folder / "points.csv"}), UsageError);
  EXPECT_NO_THROW(check_distinct({folder, header, header}, {put("field.nrrd", "earlier"), folder / "new"}));
}

TEST_F(OutputFile, NeverIsAnotherOutput) {
  fs::create_directory_symlink(folder, folder / "here");
  EXPECT_THAT(
      [&] {
        check_distinct({}, {folder / "new", folder / "here" / "new"});
      },
      fails_saying<UsageError>("are one file"));
}

TEST_F(OutputFile, IsWholeThoughOneBesideItFails) {
  constexpr int kLetters = 100'000;
  const auto write_letters = [&] {
    std::string text(kLetters, '-');
    tbb::parallel_for(0, kLetters, [&](int at) { text[at] = 'x'; });
    write_text(folder / "whole", text.substr(0, text.find('-')));
  };
  const auto fail = [&] { write_text(folder / "absent" / "file", ""); };
  EXPECT_THAT(
      [&] {
        write_side_by_side({{folder / "absent" / "file", fail}, {folder / "whole", write_letters}});
      },
      fails_saying<OutputError>("Create its folder"));
  EXPECT_EQ(fs::file_size(folder / "whole"), kLetters);
}

TEST_F(OutputFile, DiscardingRemovesTheUnfinishedAndStopsTheRest) {
  const auto interrupt = [&] {
    PendingFile file(folder / "out");
    discard_unfinished_outputs();
    const std::array writers{std::async(std::launch::async, [&] { file.commit(); }),
                             std::async(std::launch::async, [&] { write_text(folder / "later", "text"); })};
    const auto is_stalled = [](const auto& writer) {
      return writer.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout;
    };
    _exit(std::ranges::all_of(writers, is_stalled) ? 0 : 1);
  };
  EXPECT_EXIT(interrupt(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(file_count(), 0);
}

}  // namespace
}  // namespace volmatch::io
