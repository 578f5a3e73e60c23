#include "app/library/batch/batch_plan.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "core/errors.h"
#include "io/checksum.h"

namespace volmatch {
namespace {

const std::map<std::string, Path PairFiles::*> kFileOfColumn{{"fixed_mask", &PairFiles::fixed_mask},
                                                             {"moving_mask", &PairFiles::moving_mask},
                                                             {"fixed_points", &PairFiles::fixed_points},
                                                             {"moving_points", &PairFiles::moving_points},
                                                             {"fixed_labels", &PairFiles::fixed_labels},
                                                             {"moving_labels", &PairFiles::moving_labels},
                                                             {"bodies", &PairFiles::bodies}};

template <class T>
std::string text_of(const std::optional<Vec3<T>>& vector) {
  return vector ? fmt::format("{},{},{}", vector->x, vector->y, vector->z) : "";
}

/// The device and the threads are left out, since they change no byte.
std::string describe_options(const BatchRequest& options, const JobOptions& common) {
  // This stops compiling when a setting is added, so that none is forgotten. An initial field and guidance count as
  // inputs.
  const auto& [model, initial, initial_field, max_shift, is_near_start, is_start_proven, terms, guidance, guidance_size,
               along, force, smoothness, resolution, patch, search, region, step, with_field, with_confidence,
               with_uncertainty, with_uncertainty_axes, with_dense_field, memory_limit, tuning, bricks] =
      options.settings;
  std::string text = fmt::format("{} {} {} {} {} {} {} {} {} {} {}", VOLMATCH_VERSION, int(model), smoothness,
                                 text_of(patch), text_of(search), step, memory_limit.value_or(0),
                                 text_of(common.spacing), common.compress, options.chain, common.series);
  if (common.frame || common.channel)
    text += fmt::format(" {} {}", common.frame.value_or(-1), common.channel.value_or(-1));
  if (const PairFiles& files = options.files; files.moving_frame || files.moving_channel || files.all_channels)
    text += fmt::format(" {} {} {}", files.moving_frame.value_or(-1), files.moving_channel.value_or(-1),
                        files.all_channels);
  if (options.incremental) text += " incremental";
  if (region)
    text += fmt::format(" in {} {}", text_of(std::optional(region->first)), text_of(std::optional(region->size)));
  if (max_shift) text += fmt::format(" within {}", *max_shift);
  if (resolution) text += fmt::format(" resolving {}", *resolution);
  if (along) text += fmt::format(" along {}", *along);
  if (force) text += " forced";
  if (initial) {
    for (const Double3 column : {initial->linear.x, initial->linear.y, initial->linear.z, initial->offset})
      text += " " + text_of(std::optional(column));
  }
  if (!options.files.warped.empty())
    text += fmt::format(" {} {}", int(options.warped.interpolation), options.warped.background.value_or(NAN));
  for (const Path& file : options.files.outputs()) text += "\n" + file.string();
  return text;
}

void add_task(PairTask task, const BatchRequest& options, std::vector<PairTask>& tasks) {
  task.is_incremental = options.incremental;
  if (!task.files.bodies.empty()) check_bodies_can_move(options.settings);
  if (!task.files.bodies.empty() && !task.folder.empty()) task.files.body_table = kBodyTableName;
  for (const auto output : PairFiles::kOutputs) {
    if (Path& file = task.files.*output; !file.empty()) file = task.folder / file;
  }
  tasks.push_back(std::move(task));
}

/// A chain stays in one shard.
void deal(std::vector<PairTask>& tasks, const Shard& shard) {
  std::size_t dealt = 0;
  for (const std::size_t index : in_chain_order(tasks)) {
    PairTask& task = tasks[index];
    task.in_shard = task.previous ? tasks[*task.previous].in_shard : int(dealt++ % shard.count) == shard.index;
  }
}

}  // namespace

Shard Shard::parse(const std::string& text, const Client& client) {
  int number = -1, count = 0;
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, number).ptr;
  const bool is_fraction = *slash == '/' && std::from_chars(slash + 1, end, count).ptr == end;
  if (!is_fraction || count < 1 || number < 0 || number > count) {
    throw UsageError(fmt::format("{}: '{}' is not one of N parts, such as 2/8", client.option("shard"), text));
  }
  return {(number == 0 ? count : number) - 1, count};
}

std::vector<std::size_t> in_chain_order(const std::vector<PairTask>& tasks) {
  std::vector<std::size_t> order;
  std::vector<std::optional<std::size_t>> next(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].previous) {
      next[*tasks[index].previous] = index;
    } else {
      order.push_back(index);
    }
  }
  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    if (next[order[turn]]) order.push_back(*next[order[turn]]);
  }
  return order;
}

std::vector<PairTask> plan_batch(const BatchRequest& options, const JobOptions& common) {
  const io::PairList list = io::read_pair_list(options.input);
  if (!list.unused_columns.empty()) {
    common.client.warn(fmt::format("{}: these columns are not used: {}", options.input.string(),
                                   fmt::join(list.unused_columns, ", ")));
  }
  const std::string described = describe_options(options, common);
  const Path base = options.input.parent_path();
  std::vector<PairTask> tasks;
  std::map<Path, std::size_t> last_with_fixed;
  for (const io::ListedPair& pair : list.pairs) {
    std::string request = fmt::format("{}\n{}\n{}", described, pair.fixed.string(), pair.moving.string());
    PairFiles files = options.files;
    files.fixed = base / pair.fixed;
    files.moving = base / pair.moving;
    // In the order of their names, so a row's further fixed volume comes before its moving one.
    for (const auto& [column, file] : pair.optional_files) {
      request += fmt::format("\n{} {}", column, file.string());
      (column.ends_with("_also") ? files.also.emplace_back() : files.*kFileOfColumn.at(column)) = base / file;
    }
    PairTask task{pair.name,           options.folder / pair.name, std::move(files),
                  pair.fixed.string(), pair.moving.string(),       io::checksum_of_text(request)};
    if ((options.chain || options.incremental) && last_with_fixed.contains(pair.fixed))
      task.previous = last_with_fixed[pair.fixed];
    last_with_fixed[pair.fixed] = tasks.size();
    add_task(std::move(task), options, tasks);
  }
  if (options.incremental && tasks.size() > 1 && last_with_fixed.size() == tasks.size())
    common.client.warn({"no two rows have the same fixed volume, so ", common.client.option("incremental"),
                        " changes nothing; list the reference in each"});
  deal(tasks, options.shard);
  return tasks;
}

std::vector<PairTask> plan_template(const BatchRequest& options, const std::vector<Path>& volumes,
                                    const JobOptions& common) {
  std::vector<io::ListedPair> pairs(volumes.size());
  for (std::size_t index = 0; index < volumes.size(); ++index) {
    const Path volume = volumes[index].lexically_normal();
    pairs[index].moving = volume.has_filename() ? volume : volume.parent_path();
  }
  io::name_the_rest(pairs);
  const std::string request = io::checksum_of_text(describe_options(options, common) + "\ntemplate");
  std::vector<PairTask> tasks;
  for (const io::ListedPair& pair : pairs) {
    PairFiles files = options.files;
    files.moving = volumes[tasks.size()];
    add_task({pair.name, options.folder.empty() ? Path() : options.folder / pair.name, files,
              files.fixed.filename().string(), files.moving.string(), request},
             options, tasks);
  }
  return tasks;
}

std::vector<PairTask> plan_series(const BatchRequest& options, int frames, const JobOptions& common) {
  PairFiles files = options.files;
  files.fixed = files.moving = options.input;
  files.warped.clear();
  if (!options.folder.empty()) files.transform = kLinearTransformName;
  if (options.settings.model != Model::kDeformable) files.field.clear();
  const std::string described = describe_options(options, common);
  const int reference = options.reference.value_or(0);
  const std::string fixed = options.has_mean_reference ? "mean" : fmt::format("frame {}", reference);
  std::vector<PairTask> tasks;
  for (int frame = 0; frame < frames; ++frame) {
    const std::string name = name_of_frame(frame), moving = fmt::format("frame {}", frame);
    PairTask task{name,   options.folder.empty() ? Path() : options.folder / name,
                  files,  fixed,
                  moving, io::checksum_of_text(fmt::format("{}\n{}\n{}", described, fixed, moving))};
    // The reference itself, and so its successor, start afresh.
    if (options.chain && frame > 0 && frame != options.reference) task.previous = frame - 1;
    // Increments lead away from the reference, in both directions.
    if (options.incremental && std::abs(frame - reference) > 1) task.previous = frame + (frame < reference ? 1 : -1);
    add_task(std::move(task), options, tasks);
  }
  deal(tasks, options.shard);
  return tasks;
}

}  // namespace volmatch
