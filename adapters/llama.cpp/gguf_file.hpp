// The GGUF file of a checkpoint, and the weights that it holds.
#pragma once

#include <ggml-cpp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "nnparity.hpp"

extern char** environ;

inline std::string variable_or(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

// Runs the converter, unless the last file is of this checkpoint. A case is built several times over.
inline std::string converted(const std::string& checkpoint) {
  // It has no name, so that nothing is left behind.
  static std::FILE* file = nullptr;
  static std::string made_from;
  auto path = [] { return "/dev/fd/" + std::to_string(fileno(file)); };
  if (made_from == checkpoint) return path();
  made_from.clear();
  if (file) std::fclose(file);
  if (!(file = std::tmpfile())) throw std::runtime_error("cannot make a temporary file");

  std::string words[] = {variable_or("NNPARITY_PYTHON", "python3"),
                         variable_or("NNPARITY_CONVERTER", CONVERTER), checkpoint, path(), LLAMA_QUANTIZE};
  std::vector<char*> arguments;
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == 3)
    nnp::unsupported("the converter cannot write this config");
  if (status != 0) {
    throw std::runtime_error("`" + words[0] + " " + words[1] +
                             "` failed; it needs `pip install gguf safetensors`");
  }
  made_from = checkpoint;
  return path();
}

// The values that each tensor stands for, under ggml's names. The host knows those.
inline nnp::Value::Entries weights_in(const std::string& path) {
  ggml_context* context = nullptr;
  gguf_context_ptr file(gguf_init_from_file(path.c_str(), {false, &context}));
  ggml_context_ptr owner(context);
  if (!file) throw std::runtime_error("cannot read the GGUF file");
  nnp::Value::Entries weights;
  for (int64_t i = 0; i < gguf_get_n_tensors(file.get()); i++) {
    const ggml_tensor* tensor = ggml_get_tensor(context, gguf_get_tensor_name(file.get(), i));
    std::vector<float> values(ggml_nelements(tensor));
    if (tensor->type == GGML_TYPE_F32) {
      std::memcpy(values.data(), tensor->data, ggml_nbytes(tensor));
    } else {
      ggml_get_type_traits(tensor->type)->to_float(tensor->data, values.data(), values.size());
    }
    // ggml lists the innermost axis first.
    nnp::Shape shape(tensor->ne, tensor->ne + ggml_n_dims(tensor));
    auto value = nnp::Value::tensor(std::move(values), nnp::Shape(shape.rbegin(), shape.rend()));
    weights.emplace_back(tensor->name, nnp::Value::parameter(value));
  }
  return weights;
}
