#include "read/bytes/not_logs.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "read/bytes/pickle.h"

namespace faultline {
namespace {

using namespace std::string_view_literals;

constexpr std::array kCheckpointEndings = {".pt"sv,     ".pth"sv, ".ckpt"sv,    ".safetensors"sv, ".distcp"sv,
                                           ".npy"sv,    ".npz"sv, ".onnx"sv,    ".gguf"sv,        ".om"sv,
                                           ".mindir"sv, ".h5"sv,  ".pdparams"sv};
constexpr std::array kPackageEndings = {".whl"sv, ".jar"sv, ".egg"sv};
constexpr std::array kOfficeEndings = {".xlsx"sv, ".xlsm"sv, ".xls"sv, ".ods"sv, ".et"sv, ".numbers"sv, ".docx"sv};
constexpr std::array kOtherArchives = {"7z\xBC\xAF\x27\x1C"sv, "Rar!\x1A\x07"sv, "\x04\x22\x4D\x18"sv};

std::string_view first_zip_entry(std::string_view head) {
  constexpr std::size_t kNameLengthAt = 26;
  constexpr std::size_t kNameAt = 30;
  if (!head.starts_with("PK\x03\x04") || head.size() <= kNameAt) return {};
  return head.substr(kNameAt, static_cast<unsigned char>(head[kNameLengthAt]));
}

bool is_checkpoint(std::string_view head) {
  // torch.save writes a zip whose first entry is NAME/data.pkl; safetensors, a 64-bit length and then JSON.
  if (first_zip_entry(head).ends_with("/data.pkl")) return true;
  return head.starts_with("\x93NUMPY") || (head.size() > 10 && head[0] != 0 && head.substr(4, 6) == "\0\0\0\0{\""sv);
}

// Code holds the very messages that rules look for.
bool is_source_code(std::string_view path, std::string_view head) {
  constexpr std::array kEndings = {".py"sv, ".sh"sv, ".sbatch"sv, ".c"sv, ".cc"sv, ".cpp"sv, ".cu"sv, ".h"sv};
  constexpr std::array kStarts = {"#!"sv, "#include"sv, "#SBATCH"sv, "import "sv, "from "sv, "def "sv, "export "sv};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return path.ends_with(ending); }) &&
         std::ranges::any_of(kStarts, [&](std::string_view start) {
           return head.starts_with(start) || contains(head, "\n" + std::string(start));
         });
}

// Signs of binary data: control characters that terminals do not use, and runs of zero bytes.
std::size_t count_oddities(std::string_view text) {
  std::size_t count = 0;
  unsigned previous = 1;
  for (const char c : text) {
    const unsigned byte = static_cast<unsigned char>(c);
    if (byte < 0x20) count += byte == 0 ? previous != 0 : (byte < '\a' || byte > '\r') && byte != 0x1B;
    previous = byte;
  }
  return count;
}

}  // namespace

bool looks_like_text(std::string_view head) {
  if (is_pickle(head)) return false;
  // One random byte in eleven is odd. The short sample settles nearly every file.
  const auto mostly_plain = [](std::string_view sample) { return count_oddities(sample) <= 2 + sample.size() / 32; };
  return mostly_plain(head.substr(0, 512)) || mostly_plain(head.substr(0, head.find_last_not_of('\0') + 1));
}

std::optional<Text> reason_to_pass_over(std::string_view path, std::string_view head) {
  if (head.starts_with("\177ELF")) {
    constexpr std::size_t kTypeAt = 16;
    constexpr char kCore = 4;
    if (head.size() > kTypeAt && head[kTypeAt] == kCore) return Text{"a core file", "core 转储文件"};
    return Text{"a program or library", "程序或库文件"};
  }
  const auto named = [&](const auto& endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); }) &&
           !looks_like_text(head);
  };
  if (is_checkpoint(head) || named(kCheckpointEndings)) {
    return Text{"a checkpoint or tensor file", "检查点或张量文件"};
  }
  if (is_source_code(path, head)) return Text{"source code", "源代码"};
  if (named(kOfficeEndings) || first_zip_entry(head) == "[Content_Types].xml" || first_zip_entry(head) == "mimetype") {
    return Text{"a spreadsheet's or word processor's own format; save it as CSV or as plain text",
                "电子表格或文字处理软件的专有格式；请另存为 CSV 或纯文本"};
  }
  if (named(kPackageEndings)) return Text{"a software package", "软件包"};
  if (std::ranges::any_of(kOtherArchives, [&](std::string_view magic) { return head.starts_with(magic); })) {
    return Text{"7z, rar and lz4 are not read; unpack it first", "不支持 7z、rar 和 lz4 格式，请先解压"};
  }
  return std::nullopt;
}

}  // namespace faultline
