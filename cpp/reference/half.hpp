// The two 16-bit formats. Narrowing rounds to the nearest value, and a tie to the even one.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace ref {

inline uint32_t bits_of(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline float float_of(uint32_t bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline uint32_t shift_rounding(uint32_t bits, int places) {
  return (bits + (1u << (places - 1)) - 1 + (bits >> places & 1)) >> places;
}

// bf16 is the upper half of a float.
inline uint16_t to_bf16(float value) {
  return std::isnan(value) ? 0x7fc0 : shift_rounding(bits_of(value), 16);
}
inline float from_bf16(uint16_t bits) { return float_of(uint32_t{bits} << 16); }

// f16 has 13 fewer bits of fraction than a float, and its exponent's bias is 112 less.
inline uint16_t to_f16(float value) {
  uint32_t sign = bits_of(value) >> 16 & 0x8000;
  float size = std::fabs(value);
  if (std::isnan(value)) return 0x7e00;
  if (size >= 0x1p16f) return sign | 0x7c00;
  if (size < 0x1p-14f) return sign | static_cast<uint32_t>(std::nearbyint(size * 0x1p24f));
  return sign | shift_rounding(bits_of(size) - (112u << 23), 13);
}

inline float from_f16(uint16_t bits) {
  uint32_t rest = bits & 0x7fff;
  float size =
      rest < 0x400 ? rest * 0x1p-24f : float_of((rest << 13) + ((rest < 0x7c00 ? 112u : 224u) << 23));
  return bits & 0x8000 ? -size : size;
}

}  // namespace ref
