// A developers' tool: scores suites under many settings of Tuning, in one warm process.
#include <fmt/format.h>
#include <fmt/os.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <future>
#include <regex>

#include "core/compute/cpu/cpu_executor.h"
#include "cuda/cuda_executor.h"
#include "tests/benchmarks/timing.h"
#include "tests/sweep/suite.h"

namespace volmatch::testing {
namespace {

struct Options {
  std::vector<std::string> suites, base, varied, tried;
  std::string only = ".", device = "cpu", table;
  int jobs = 1;
};

/// `changes` is NAME=VALUE,NAME=VALUE...
Tuning changed(Tuning tuning, const std::string& changes) {
  static const std::map<std::string, std::variant<int Tuning::*, float Tuning::*>> members{
#include "tuning_members.inc"
  };
  for (const std::string& change : split(changes, ',')) {
    const std::vector<std::string> sides = split(change, '=');
    if (sides.size() != 2 || !members.contains(sides[0])) throw std::runtime_error("Tuning has no " + change);
    std::visit([&](auto member) { tuning.*member = std::stof(sides[1]); }, members.at(sides[0]));
  }
  return tuning;
}

/// The first changes nothing.
std::vector<std::string> list_trials(const Options& options) {
  std::vector<std::string> trials{""};
  for (const std::string& varied : options.varied) {
    const std::size_t values = varied.find('=') + 1;
    for (const std::string& value : split(varied.substr(values), ','))
      trials.push_back(varied.substr(0, values) + value);
  }
  trials.insert(trials.end(), options.tried.begin(), options.tried.end());
  return trials;
}

struct Line {
  std::size_t suite;
  Case::Row row;
  std::vector<Score> scores{};
};

std::string marked(const Score& score) {
  return fmt::format("{:.4f}{}", score.figure, score.wrong ? " WRONG" : score.met ? "" : " missed");
}

std::string failed_checks(const Verdict& verdict) {
  std::string text;
  for (const Check& check : verdict.checks) {
    if (!check.passes()) text += fmt::format(" {} {:.3f} < {:.3f}", check.name, check.value, check.limit);
  }
  return text;
}

void score_line(Executor& executor, const Options& options, const std::vector<Tuning>& tunings, Line& line) {
  Case pair(options.suites[line.suite], line.row);
  for (const Tuning& tuning : tunings) {
    pair.settings.tuning = tuning;
    Registration result;
    const double ms = time_ms([&] { result = register_volumes(executor, pair.inputs, pair.settings); });
    line.scores.push_back(pair.score(result));
    if (line.scores.size() > 1) continue;
    fmt::print("{:<30}{:<15} target {:<7}{:>7.0f} ms  stiffness {:.2f}, {:<10}{}\n", pair.column("case"),
               marked(line.scores[0]), pair.column("target"), ms, result.decisions.stiffness.most,
               result.decisions.precision_fit ? "precise" : "",
               result.verdict.matched() ? "" : failed_checks(result.verdict));
    std::fflush(stdout);
  }
}

/// For each suite: the targets met, and the geometric mean of the errors over their targets.
void print_summary(const Options& options, const std::vector<std::string>& trials, const std::vector<Line>& lines) {
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    int wrong = 0;
    for (std::size_t suite = 0; suite < options.suites.size(); ++suite) {
      double sum = 0;
      int met = 0, rows = 0;
      for (const Line& line : lines) {
        if (line.suite != suite) continue;
        sum += line.scores[trial].log_ratio;
        met += int(line.scores[trial].met);
        wrong += int(line.scores[trial].wrong);
        ++rows;
      }
      if (rows > 0) fmt::print("{:>2}/{} {:.3f} | ", met, rows, std::exp(sum / rows));
    }
    fmt::print("{} wrong  {}\n", wrong, trials[trial]);
  }
}

void write_table(const std::string& path, const std::vector<std::string>& trials, const std::vector<Line>& lines) {
  auto file = fmt::output_file(path);
  file.print("case\t{}\n", fmt::join(trials, "\t"));
  for (const Line& line : lines) {
    file.print("{}", line.row.at("case"));
    for (const Score& score : line.scores) file.print("\t{}", marked(score));
    file.print("\n");
  }
}

void run(const Options& options) {
  const std::vector<std::string> trials = list_trials(options);
  const Tuning base = changed({}, fmt::format("{}", fmt::join(options.base, ",")));
  std::vector<Tuning> tunings(trials.size());
  std::ranges::transform(trials, tunings.begin(), std::bind_front(changed, base));
  std::vector<Line> lines;
  for (std::size_t suite = 0; suite < options.suites.size(); ++suite) {
    for (Case::Row& row : read_targets(options.suites[suite])) {
      if (std::regex_search(row.at("case"), std::regex(options.only))) lines.push_back({suite, std::move(row)});
    }
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(options.jobs);
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      const auto executor = options.device == "cuda" ? cuda::make_executor(0, 100) : make_cpu_executor();
      for (std::size_t index = next++; index < lines.size(); index = next++)
        score_line(*executor, options, tunings, lines[index]);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
  print_summary(options, trials, lines);
  if (!options.table.empty()) write_table(options.table, trials, lines);
}

}  // namespace
}  // namespace volmatch::testing

int main(int argc, char** argv) try {
  volmatch::testing::Options options;
  CLI::App app("Scores suites under many settings of core/registration/tuning.h");
  app.add_option("SUITE", options.suites, "Folders with targets.tsv")->required();
  app.add_option("--only", options.only, "A regular expression for the cases' names");
  app.add_option("--set", options.base, "NAME=VALUE, for all trials");
  app.add_option("--vary", options.varied, "NAME=VALUE,VALUE...: a trial for each value");
  app.add_option("--try", options.tried, "NAME=VALUE,NAME=VALUE...: one trial");
  app.add_option("--device", options.device)->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--jobs", options.jobs, "Cases at a time");
  app.add_option("--table", options.table, "Writes every figure to this file");
  CLI11_PARSE(app, argc, argv);
  volmatch::testing::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
