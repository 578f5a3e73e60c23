#include "app/cli/tools/tool_summary.h"

#include <iostream>

#include "app/cli/json_file.h"

namespace volmatch::app {

struct ToolSummary::Contents {
  Json figures{{"device", "cpu"}};
  Seconds seconds;

  Json& at(std::string_view key) {
    Json* place = &figures;
    for (std::size_t slash = key.find('/'); slash != key.npos; key.remove_prefix(slash + 1), slash = key.find('/')) {
      // Members are searched one by one, and of thousands of labels the newest is the one that is asked for.
      const std::string name(key.substr(0, slash));
      place = !place->empty() && std::prev(place->end()).key() == name ? &place->back() : &(*place)[name];
    }
    return (*place)[std::string(key)];
  }
};

ToolSummary::ToolSummary() : contents_(std::make_unique<Contents>()) {}
ToolSummary::~ToolSummary() = default;

void ToolSummary::reading_done() { contents_->seconds.read = phase_.lap(); }
void ToolSummary::computing_done() { contents_->seconds.compute = phase_.lap(); }

void ToolSummary::set(const std::string& key, double value) { contents_->at(key) = value; }
void ToolSummary::set(const std::string& key, std::int64_t value) { contents_->at(key) = value; }
void ToolSummary::set(const std::string& key, const std::string& value) { contents_->at(key) = value; }

void ToolSummary::set(const std::string& key, const Tally& tally) {
  if (tally.count == 0) return;
  contents_->at(key) = to_json(tally);
}

ExitStatus ToolSummary::finish(const CommonOptions& common, ExitStatus status) {
  contents_->seconds.write = phase_.lap();
  contents_->seconds.total = total_.seconds();
  Json summary = new_summary(status, contents_->figures);
  summary["seconds"] = to_json(contents_->seconds);
  write_json(common.json, summary);
  return status;
}

void print_result(const CommonOptions& common, const std::string& lines) {
  if (common.json != "-") std::cout << lines;
}

}  // namespace volmatch::app
