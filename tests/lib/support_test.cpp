#include <filesystem>

#include "files.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/test_files.hpp"
#include "support/text.hpp"

namespace smfit::test {

TEST_CASE("figures are written exactly") {
  CHECK(text::number(-1'120'000) == "-1,120,000");
  CHECK(text::bytes(49'152) == "48 KiB");
  CHECK(text::bytes(49'153) == "49,153 bytes");
  CHECK(text::percent(0.375) == "37.5%");
  CHECK(text::percent(0.99999) == "99.9%");
  CHECK(text::printable("a\x1b[2J\xc2\x9b\xc3\xa9") == "a\\x1b[2J\\xc2\\x9b\xc3\xa9");
}

TEST_CASE("writing a file keeps a link a link and leaves nothing behind") {
  const TemporaryDirectory directory;
  const std::string target = directory.write("target", "old");
  std::filesystem::create_symlink(target, directory.path("link"));
  cli::write_file(directory.path("link"), "new");
  CHECK(read_text(target) == "new");
  CHECK_THROWS_WITH(cli::write_file(directory.path("absent/file"), ""), has_text("cannot write"));
  std::filesystem::create_directory(directory.path("folder"));
  CHECK_THROWS_WITH(cli::write_file(directory.path("folder"), ""), has_text("cannot write"));
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 3);
}

TEST_CASE("reading stops at the limit") {
  CHECK_THROWS_WITH(read_file("/dev/zero", 1024), has_text("larger than the limit of 1 KiB"));
  CHECK_THROWS_WITH(read_file("/", 1024), has_text("cannot read"));
}

}  // namespace smfit::test
