// Transforms and results as JSON and a list of fields.
#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/result_data.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/geometry_json.h"

namespace volmatch {
namespace {

class SnapshotWriter {
 public:
  api::Snapshot finish(Json json) {
    json["version"] = VOLMATCH_VERSION;
    return {as_text(json), std::move(fields_)};
  }

  Json of(const HeldField& field) {
    Json json{{"grid", to_json(field.grid)}, {"is_bare", field.is_bare}, {"is_of_matrix", field.is_of_matrix}};
    if (field.is_of_matrix) return json;
    if (const std::shared_ptr<const Volume> vectors = field.fetch()) {
      json["index"] = fields_.size();
      fields_.push_back(to_public(vectors));
    }
    return json;
  }
  Json of(const HeldTransform& transform) {
    Json json{{"name", transform.name.string()},
              {"sets_unit", transform.sets_unit},
              {"frames_of_reference", transform.frames_of_reference},
              {"is_of_region", transform.is_of_region}};
    for (const HeldTransform::Part& part : transform.parts) json["parts"].push_back(of(part, transform.name));
    if (transform.fixed) json["fixed"] = to_json(*transform.fixed);
    if (transform.moving)
      json["moving"] = {{"name", transform.moving->name.string()}, {"grid", to_json(transform.moving->grid)}};
    if (transform.found_with) json["reading"] = of(*transform.found_with);
    return json;
  }

 private:
  Json of(const HeldTransform::Part& part, const Path& name) {
    if (std::holds_alternative<Formula>(part.map))
      throw InputError(name.string(),
                       ": a B-spline cannot be sent to another process. Compose it into a field, or load it there.");
    const Affine* linear = std::get_if<Affine>(&part.map);
    Json json =
        linear != nullptr ? Json{{"linear", to_json(*linear)}} : Json{{"field", of(std::get<HeldField>(part.map))}};
    if (part.unit) json["unit"] = part.unit->millimetres;
    return json;
  }
  /// The device is left out, since the other process may not have it.
  static Json of(const JobOptions& options) {
    Json json{{"series", options.series}};
    if (options.spacing) json["spacing"] = to_json(*options.spacing);
    if (options.frame) json["frame"] = *options.frame;
    if (options.channel) json["channel"] = *options.channel;
    return json;
  }

  std::vector<api::Image> fields_;
};

class SnapshotReader {
 public:
  explicit SnapshotReader(std::span<const api::Array> fields) : fields_(fields) {}

  HeldField field(const Json& json) const {
    HeldField held{grid_from(json.at("grid"))};
    if (json.contains("index")) {
      const std::size_t index = json["index"];
      if (index >= fields_.size()) throw InputError("a field of the snapshot is missing");
      const JobOptions options;
      const Input input = to_input(api::Volume(fields_[index]), "field", options);
      Volume vectors = InputVolume(input, Reading(options, {}), io::Content::kField).read();
      if (vectors.grid.size != held.grid.size) throw InputError("a field of the snapshot has the wrong size");
      vectors.grid = held.grid;
      held = HeldField::of(shared(std::move(vectors)));
      *held.is_trusted = false;
    }
    held.is_bare = json.at("is_bare");
    return held;
  }
  HeldTransform transform(const Json& json) const {
    HeldTransform held{.name = json.at("name").get<std::string>(),
                       .parts = {},
                       .sets_unit = json.at("sets_unit"),
                       .frames_of_reference = json.at("frames_of_reference"),
                       .is_of_region = json.at("is_of_region")};
    for (const Json& stored : json.at("parts")) {
      HeldTransform::Part& part = held.parts.emplace_back();
      if (stored.contains("linear")) part.map = affine_from(stored["linear"]);
      if (stored.contains("field")) part.map = field(stored["field"]);
      if (stored.contains("unit")) part.unit = LengthUnit{stored["unit"].get<double>()};
    }
    if (json.contains("fixed")) held.fixed = grid_from(json["fixed"]);
    if (json.contains("moving"))
      held.moving = {json["moving"].at("name").get<std::string>(), grid_from(json["moving"].at("grid"))};
    if (json.contains("reading")) held.found_with = reading(json["reading"]);
    return held;
  }

 private:
  static JobOptions reading(const Json& json) {
    JobOptions options{.device = "cpu", .series = json.at("series")};
    if (json.contains("spacing")) options.spacing = from_public(json["spacing"].get<api::Point>());
    if (json.contains("frame")) options.frame = json["frame"].get<int>();
    if (json.contains("channel")) options.channel = json["channel"].get<int>();
    return options;
  }

  std::span<const api::Array> fields_;
};

template <class Read>
auto read_snapshot(const std::string& description, const Read& read) {
  return entered({}, [&](const JobOptions&) {
    try {
      return read(Json::parse(description));
    } catch (const Json::exception& error) {
      throw InputError("the snapshot is damaged, or from another version of volmatch: ", error.what());
    }
  });
}

}  // namespace

namespace api {

Snapshot Transform::snapshot() const {
  return entered({}, [&](const JobOptions&) {
    SnapshotWriter writer;
    return writer.finish({{"map", writer.of(*transform_)}});
  });
}

Transform Transform::restore(const std::string& description, std::span<const Array> fields) {
  return read_snapshot(description, [&](const Json& json) {
    return Transform(shared(SnapshotReader(fields).transform(json.at("map"))));
  });
}

Snapshot Result::snapshot() const {
  return entered({}, [&](const JobOptions&) {
    SnapshotWriter writer;
    Json json{{"map", writer.of(*transform_data())},
              {"matched", matched()},
              {"summary", summary()},
              {"body_table", body_table()},
              {"linear", to_json(data_->linear)}};
    if (transform_data()->is_linear()) json["field"] = writer.of(data_->field);
    return writer.finish(std::move(json));
  });
}

Result Result::restore(const std::string& description, std::span<const Array> fields) {
  return read_snapshot(description, [&](const Json& json) {
    const SnapshotReader reader(fields);
    HeldTransform map = reader.transform(json.at("map"));
    ResultData data{json.at("matched"), json.at("summary"), affine_from(json.at("linear")),
                    map.first_field() != nullptr ? *map.first_field() : reader.field(json.at("field"))};
    if (map.is_linear() && json.at("field").at("is_of_matrix"))
      data.field = HeldField::of_matrix(data.linear, data.field.grid);
    data.body_table = json.at("body_table");
    return Result(shared(std::move(map)), std::make_shared<const ResultData>(std::move(data)));
  });
}

}  // namespace api
}  // namespace volmatch
