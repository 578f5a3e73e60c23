// A developers' tool: scores suites under many settings of Tuning, in one warm process.
#include <fmt/format.h>
#include <fmt/os.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <future>
#include <regex>

#include "core/compute/cpu/cpu_executor.h"
#include "cuda/cuda_executor.h"
#include "io/write_volume.h"
#include "tests/benchmarks/timing.h"
#include "tests/sweep/evolution.h"
#include "tests/sweep/suite.h"

namespace volmatch::testing {
namespace {

struct Options {
  std::vector<std::string> suites, base, varied, tried, searched;
  std::string only = ".", held_out = "^$", device = "cpu", table, fields, signs;
  int jobs = 1;
  bool force = false;
  double search_seconds = 60;
};

using Member = std::variant<int Tuning::*, float Tuning::*>;

Member member_named(const std::string& name) {
  static const std::map<std::string, Member> members{
#include "tuning_members.inc"
  };
  if (!members.contains(name)) throw std::runtime_error("Tuning has no " + name);
  return members.at(name);
}

/// `changes` is NAME=VALUE,NAME=VALUE...
Tuning changed(Tuning tuning, const std::string& changes) {
  for (const std::string& change : split(changes, ',')) {
    const std::size_t equals = change.find('=');
    const float value = std::stof(change.substr(equals + 1));
    std::visit(
        [&]<class T>(T Tuning::*member) { tuning.*member = T(std::is_integral_v<T> ? std::round(value) : value); },
        member_named(change.substr(0, equals)));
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
  Case pair;
  std::vector<Score> scores{};
};

std::string marked(const Score& score) {
  return fmt::format("{:.4f}{}{}", score.figure, score.roughness > 0 ? fmt::format("/{:.2f}", score.roughness) : "",
                     score.is_wrong() ? " WRONG"
                     : score.met      ? ""
                                      : " missed");
}

std::string failed_checks(const Verdict& verdict) {
  std::string text;
  for (const Check& check : verdict.checks) {
    if (!check.passes()) text += fmt::format(" {} {:.3f} < {:.3f}", check.name, check.value, check.limit);
  }
  return text;
}

using Executors = std::vector<std::unique_ptr<Executor>>;

/// Calls `work` once for each number below `tasks`, with a thread for each executor.
void share_out(const Executors& executors, std::size_t tasks, const std::function<void(Executor&, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  for (const auto& executor : executors) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t task = next++; task < tasks; task = next++) work(*executor, task);
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

/// Sets each line's scores. The empty trial is printed. `fields` is a folder for them, or empty.
void score(const Executors& executors, const Tuning& base, const std::vector<std::string>& trials,
           const std::vector<Line*>& lines, const std::string& fields = {}) {
  for (Line* line : lines) line->scores.resize(trials.size());
  share_out(executors, trials.size() * lines.size(), [&](Executor& executor, std::size_t task) {
    const std::size_t trial = task / lines.size();
    Line& line = *lines[task % lines.size()];
    const Case& pair = line.pair;
    RegistrationSettings settings = pair.settings;
    settings.tuning = changed(base, trials[trial]);
    Registration result;
    double ms = 0;
    try {
      ms = time_ms([&] { result = register_volumes(executor, pair.inputs, settings); });
    } catch (const std::exception& error) {
      fmt::print("{} FAILED: {}\n", pair.column("case"), error.what());
      line.scores[trial] = {.is_far_off = true};
      return;
    }
    line.scores[trial] = pair.score(result);
    if (!fields.empty())
      io::write_volume(fmt::format("{}/{}-{}.nrrd", fields, pair.column("case"), trial), result.field);
    if (!trials[trial].empty()) return;
    fmt::print("{:<30}{:<19} target {:<7}{:>7.0f} ms  stiffness {:.2f}, detail_weight {:.2f} {:<10}{}\n",
               pair.column("case"), marked(line.scores[trial]), pair.column("target"), ms,
               result.decisions.stiffness.most, result.decisions.detail_weight,
               result.decisions.precision_fit ? "precise" : "",
               result.verdict.matched() ? "" : failed_checks(result.verdict));
    std::fflush(stdout);
  });
}

/// The mean logarithm of the errors over their targets. What a row gains beyond its target counts a quarter, and so
/// does a miss by far, which no constant mends. Roughness costs a little even where it has no limit.
double loss(const std::vector<Line*>& lines, std::size_t trial) {
  double sum = 0;
  for (const Line* line : lines) {
    const Score& score = line->scores[trial];
    sum += clamped(score.log_ratio, score.log_ratio / 4, 0.3 + score.log_ratio / 4) + 0.05 * score.roughness;
  }
  return sum / double(lines.size());
}

/// The best trial that the time allows.
std::string search(const Executors& executors, const Options& options, const Tuning& base, std::vector<Line*> lines) {
  std::erase_if(lines, [&](const Line* line) {
    return std::regex_search(line->pair.column("case"), std::regex(options.held_out));
  });
  const auto trial_of = [&](const Evolution::Values& values) {
    std::vector<std::string> changes(values.size());
    std::ranges::transform(options.searched, values, changes.begin(),
                           [](const std::string& name, double value) { return fmt::format("{}={:.3g}", name, value); });
    return fmt::format("{}", fmt::join(changes, ","));
  };
  Evolution::Values start;
  for (const std::string& name : options.searched)
    std::visit([&](auto member) { start.push_back(base.*member); }, member_named(name));
  Evolution evolution(start);
  for (double ms = 0; ms < 1000 * options.search_seconds;) {
    std::vector<std::string> trials;
    std::ranges::transform(evolution.draw(), std::back_inserter(trials), trial_of);
    ms += time_ms([&] { score(executors, base, trials, lines); });
    Evolution::Values losses(trials.size());
    for (std::size_t trial = 0; trial < trials.size(); ++trial) losses[trial] = loss(lines, trial);
    evolution.learn(losses);
    fmt::print("after {:.0f} s, the least loss of a generation is {:.4f}\n", ms / 1000, std::ranges::min(losses));
  }
  return trial_of(evolution.mean());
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
        wrong += int(line.scores[trial].is_wrong());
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
    file.print("{}", line.pair.column("case"));
    for (const Score& score : line.scores) file.print("\t{}", marked(score));
    file.print("\n");
  }
}

void write_signs(const Options& options, const std::vector<Line>& lines) {
  auto file = fmt::output_file(options.signs);
  file.print("suite\tcase\trelated\tfound\tsignificance\tcorrelation\twith_outlines\tmargin\tturn_degrees\n");
  for (const Line& line : lines) {
    const Score& score = line.scores[0];
    const std::optional<Signs>& signs = score.verdict.signs;
    // A mirror image has a check of its own.
    if (!signs || !std::ranges::all_of(std::span(score.verdict.checks).subspan(1), &Check::passes)) continue;
    file.print("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", options.suites[line.suite], line.pair.column("case"),
               int(line.pair.column("measure") != "refuse"), int(!score.is_far_off),
               signs->texture.away_from_outlines.significance, signs->texture.away_from_outlines.correlation,
               signs->texture.with_outlines.significance, signs->margin.value_or(1), signs->turn_degrees);
  }
}

void run(const Options& options) {
  std::vector<std::string> trials = list_trials(options);
  const Tuning base = changed({}, fmt::format("{}", fmt::join(options.base, ",")));
  // A misspelt name is found before any time is spent.
  for (const std::string& trial : trials) changed(base, trial);
  std::vector<Line> lines;
  for (std::size_t suite = 0; suite < options.suites.size(); ++suite) {
    for (const Case::Row& row : read_targets(options.suites[suite])) {
      if (std::regex_search(row.at("case"), std::regex(options.only)))
        lines.push_back({suite, {options.suites[suite], row}});
    }
  }
  for (Line& line : lines) line.pair.settings.force = options.force;
  std::vector<Line*> all(lines.size());
  std::iota(all.begin(), all.end(), lines.data());
  Executors executors(options.jobs);
  for (auto& executor : executors)
    executor = options.device == "cuda" ? cuda::make_executor(0, 100) : make_cpu_executor();
  if (!options.searched.empty()) {
    const std::string found = search(executors, options, base, all);
    for (std::size_t trial = 0, given = trials.size(); trial < given; ++trial)
      trials.push_back(found + (trial > 0 ? "," : "") + trials[trial]);
  }
  score(executors, base, trials, all, options.fields);
  print_summary(options, trials, lines);
  if (!options.signs.empty()) write_signs(options, lines);
  if (!options.table.empty()) write_table(options.table, trials, lines);
}

}  // namespace
}  // namespace volmatch::testing

int main(int argc, char** argv) try {
  volmatch::testing::Options options;
  CLI::App app("Scores suites under many settings of core/registration/tuning/tuning.h");
  app.add_option("SUITE", options.suites, "Folders with targets.tsv")->required();
  app.add_option("--only", options.only, "A regular expression for the cases' names");
  app.add_option("--set", options.base, "NAME=VALUE, for all trials");
  app.add_option("--vary", options.varied, "NAME=VALUE,VALUE...: a trial for each value");
  app.add_option("--try", options.tried, "NAME=VALUE,NAME=VALUE...: one trial");
  app.add_option("--search", options.searched,
                 "NAME,NAME...: looks for their best values, and runs the trials with those too")
      ->delimiter(',');
  app.add_option("--search-seconds", options.search_seconds);
  app.add_option("--hold-out", options.held_out, "A regular expression for the cases that the search does not see");
  app.add_option("--device", options.device)->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--jobs", options.jobs, "Registrations at a time");
  app.add_option("--table", options.table, "Writes every figure to this file");
  app.add_flag("--force", options.force, "Scores the fit of refused pairs too");
  app.add_option("--signs", options.signs, "Writes what each verdict rests on to this file");
  app.add_option("--fields", options.fields, "Writes every field into this folder, as CASE-TRIAL.nrrd")
      ->check(CLI::ExistingDirectory);
  CLI11_PARSE(app, argc, argv);
  volmatch::testing::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
