// A command, and how it declares its arguments. One declaration gives the parsing and the help.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "app/cli/options.h"
#include "app/library/jobs/exit_status.h"
#include "app/library/jobs/option_values.h"
#include "volmatch/registration.h"

namespace CLI {
class App;
}

namespace volmatch::app {

/// A thin face for CLI11, whose headers take long to compile. Names without a dash are required positionals.
class Arguments {
 public:
  Arguments(CLI::App& parser, CommonOptions& common) : parser_(parser), common_(common) {}

  /// Starts a section of the help.
  void section(const std::string& title) { section_ = title; }
  void examples(const std::string& text);

  /// `read` throws UsageError for a bad value.
  void value(const std::string& name, const std::string& kind, const std::string& help,
             const std::function<void(const std::string&)>& read, bool required = false);
  void flag(const std::string& name, bool& target, const std::string& help);
  /// `target` is anything that a path can be assigned to.
  template <class Target>
  void path(const std::string& name, const std::string& kind, Target& target, const std::string& help) {
    read_path(name, kind, help, [&target](const Path& file) { target = file; });
  }
  template <class Element>
  void paths(const std::string& name, std::vector<Element>& target, const std::string& help) {
    read_paths(name, help, [&target](const Path& file) { target.emplace_back(file); });
  }
  /// Two files, of the fixed and of the moving volume. If it `repeats`, `read` is called for each time that it is
  /// given.
  void path_pair(const std::string& name, const std::string& kind, const std::string& help, bool repeats,
                 const std::function<void(const Path&, const Path&)>& read);
  /// The required `-o`.
  template <class Target>
  void output(const std::string& kind, Target& target, const std::string& help) {
    path("-o,--output", kind, target, help);
  }
  /// `target` is a T, or an optional one.
  template <class T, class Target>
  void number(const std::string& name, const std::string& kind, Target& target, Limits<T> limits,
              const std::string& help) {
    value(name, kind, help, [=, &target](const std::string& text) { target = limits.parse(text, name); });
  }
  /// Text that the library parses.
  template <class Target>
  void text(const std::string& name, const std::string& kind, Target& target, const std::string& help) {
    value(name, kind, help, [&target](const std::string& given) { target = given; });
  }
  /// X,Y,Z, or one number for a cube.
  void window(const std::string& name, std::optional<std::array<int, 3>>& target, const std::string& help);
  /// `target` is an enumeration whose values are in the order of `words`.
  template <class Enum>
  void choice(const std::string& name, Enum& target, const std::vector<std::string>& words, const std::string& help) {
    choice(name, words, help, [&target](int index) { target = Enum(index); });
  }

  /// --device, --max-launch-ms, --memory and --dry-run.
  void device_options();
  /// --spacing, --series, --frame and --channel.
  void input_options();
  /// Likewise, but the frame and the channel may differ between the volumes of a pair, and all channels may count.
  void input_options(api::RegistrationOptions& pair);
  /// --compress and --zarr-version.
  void output_options();
  /// --threads, --json, --quiet and --verbose.
  void general_options();

 private:
  void geometry_options();
  void read_path(const std::string& name, const std::string& kind, const std::string& help,
                 const std::function<void(const Path&)>& read);
  void read_paths(const std::string& name, const std::string& help, const std::function<void(const Path&)>& read);
  void choice(const std::string& name, const std::vector<std::string>& words, const std::string& help,
              const std::function<void(int)>& chosen);

  CLI::App& parser_;
  CommonOptions& common_;
  std::string section_ = "Options";
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  /// Throws the library's errors, or UsageError.
  virtual ExitStatus run(const CommonOptions& common) = 0;
};

}  // namespace volmatch::app
