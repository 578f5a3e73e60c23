#include "app/library/jobs/geometry_json.h"

namespace volmatch {
namespace {

Double3 triple_from(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

}  // namespace

Json to_json(const Affine& map) {
  return {to_json(map.linear.x), to_json(map.linear.y), to_json(map.linear.z), to_json(map.offset)};
}

Json to_json(const Grid& grid) {
  return {{"size", to_json(grid.size)}, {"pose", to_json(grid.physical_from_index)}, {"unit", grid.unit.millimetres}};
}

Affine affine_from(const Json& json) {
  return {{triple_from(json.at(0)), triple_from(json.at(1)), triple_from(json.at(2))}, triple_from(json.at(3))};
}

Grid grid_from(const Json& json) {
  return {triple_from(json.at("size")).as<int>(), affine_from(json.at("pose")), {json.at("unit").get<double>()}};
}

}  // namespace volmatch
