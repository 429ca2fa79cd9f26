// The GGUF file of a checkpoint, and the weights that it holds.
#pragma once

#include <ggml-cpp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "nnparity.hpp"

extern char** environ;

// The exit status with which a converter says that it has no way to write a config.
constexpr int kUnsupported = 3;

inline std::string variable_or(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

// It has no name, so that nothing is left behind.
class TemporaryFile {
 public:
  TemporaryFile() : file_(std::tmpfile(), std::fclose) {
    if (!file_) throw std::runtime_error("cannot make a temporary file");
  }
  int descriptor() const { return fileno(file_.get()); }
  std::string path() const { return "/dev/fd/" + std::to_string(descriptor()); }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// Gives the exit status, or -1.
inline int run(std::vector<std::string> words, const TemporaryFile& errors) {
  std::vector<char*> arguments;
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  posix_spawn_file_actions_destroy(&actions);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Runs the converter, unless the last file is of this checkpoint. A case is built several times over.
inline std::string converted(const std::string& checkpoint) {
  static std::pair<std::string, TemporaryFile> last;
  if (last.first == checkpoint) return last.second.path();
  auto python = variable_or("NNPARITY_PYTHON", "python3"),
       script = variable_or("NNPARITY_CONVERTER", CONVERTER);
  TemporaryFile file, errors;
  if (int status = run({python, script, checkpoint, file.path(), LLAMA_QUANTIZE}, errors)) {
    std::ifstream printed(errors.path());
    std::string why(std::istreambuf_iterator<char>(printed), {});
    if (status == kUnsupported) nnp::unsupported(why);
    throw std::runtime_error("`" + python + " " + script +
                             "` failed; it needs `pip install gguf safetensors`\n" + why);
  }
  last = {checkpoint, std::move(file)};
  return last.second.path();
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
