// A command, and how it declares its arguments. One declaration gives the parsing and the help.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "app/cli/options.h"
#include "app/library/jobs/exit_status.h"
#include "app/library/jobs/option_values.h"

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
  void path(const std::string& name, const std::string& kind, Path& target, const std::string& help);
  void paths(const std::string& name, std::vector<Path>& target, const std::string& help);
  /// The required `-o`.
  void output(const std::string& kind, Path& target, const std::string& help);
  void number(const std::string& name, const std::string& kind, std::optional<double>& target, Limits<double> limits,
              const std::string& help);
  void number(const std::string& name, int& target, Limits<int> limits, const std::string& help);
  /// X,Y,Z, or one number for a cube.
  void window(const std::string& name, std::optional<Int3>& target, const std::string& help);
  /// `target` is an enumeration whose values are in the order of `words`.
  template <class Enum>
  void choice(const std::string& name, Enum& target, const std::vector<std::string>& words, const std::string& help) {
    choice(name, words, help, [&target](int index) { target = Enum(index); });
  }

  /// --device, --max-launch-ms, --memory and --dry-run.
  void device_options();
  /// --spacing, --series, --frame and --channel.
  void input_options();
  /// --compress and --zarr-version.
  void output_options();
  /// --threads, --json, --quiet and --verbose.
  void general_options();

 private:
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
  /// Throws Error.
  virtual ExitStatus run(const CommonOptions& common) = 0;
};

}  // namespace volmatch::app
