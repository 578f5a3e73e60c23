#include "app/library/tools/tool_summary.h"

#include <unordered_map>

#include "app/library/jobs/summary.h"

namespace volmatch {

struct ToolSummary::Contents {
  Json figures{{"device", "cpu"}};
  Seconds seconds;
  /// Of each nested key among the members of its object. The JSON library would search them one by one, and there can
  /// be one for each of thousands of labels.
  std::unordered_map<std::string, std::size_t> positions;

  Json& at(const std::string& key) {
    const std::size_t slash = key.rfind('/');
    if (slash == key.npos) return figures[key];
    Json& parent = at(key.substr(0, slash));
    if (parent.is_null()) parent = Json::object();
    Json::object_t::Container& members = parent.get_ref<Json::object_t&>();
    const auto [position, is_new] = positions.emplace(key, members.size());
    if (is_new) members.emplace_back(key.substr(slash + 1), nullptr);
    return members[position->second].second;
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

std::string ToolSummary::finish(ExitStatus status) {
  contents_->seconds.write = phase_.lap();
  contents_->seconds.total = total_.seconds();
  Json summary = new_summary(status, contents_->figures);
  summary["seconds"] = to_json(contents_->seconds);
  return as_text(summary);
}

}  // namespace volmatch
