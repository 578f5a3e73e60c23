#pragma once
#include <cstdio>
#include <cstdlib>
inline float tune(const char* name, double value) {
  const char* v = std::getenv(name);
  return v ? std::atof(v) : value;
}
#define TRACE(...) \
  if (tune("trace", 0)) std::fprintf(stderr, __VA_ARGS__)
