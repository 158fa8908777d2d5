#include "read/bytes/pickle.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

namespace faultline {
namespace {

// The opcodes, by their names in Python's pickletools.
enum class Op : unsigned char {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kDup = '2',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kDict = 'd',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kList = 'l',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8A,
  kLong4 = 0x8B,
  kShortBinUnicode = 0x8C,
  kBinUnicode8 = 0x8D,
  kBinBytes8 = 0x8E,
  kEmptySet = 0x8F,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kMemoize = 0x94,
  kFrame = 0x95,
  kByteArray8 = 0x96,
};

// GLOBAL, STACK_GLOBAL, REDUCE, BUILD, INST, OBJ, NEWOBJ, NEWOBJ_EX, EXT1 to EXT4, PERSID and BINPERSID.
constexpr std::string_view kObjectOps = "c\x93Rbio\x81\x92\x82\x83\x84PQ";

constexpr std::size_t kFreeValues = 100'000;

using Id = std::uint32_t;

// Containers hold ids, since a pickle may share a value and fill it after it was shared.
struct Value {
  Json::Kind kind = Json::Kind::kNull;
  std::int64_t bits = 0;
  std::string_view text;
  std::vector<Id> items;  // of an object: key, value, key, value
};

class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes)
      : rest_(bytes), most_values_(std::min(kMaxPickleValues, kFreeValues + kMaxPickleValuesPerByte * bytes.size())) {}

  Result<Json> run() {
    while (why_.empty()) {
      const auto op = static_cast<Op>(number(1));
      if (op == Op::kStop) break;
      step(op);
      if (values_.size() + stack_.size() + marks_.size() + memo_.size() + links_ > 2 * kMaxPickleValues) too_large();
    }
    const Id root = top();
    if (why_.empty()) measure(root, 0);
    if (!why_.empty()) return fail({.what = "not a pickle of plain data", .why = why_});
    return to_json(root);
  }

 private:
  using Kind = Json::Kind;

  void step(Op op) {
    switch (op) {
      case Op::kProto:
        number(1);
        return;
      case Op::kFrame:
        number(8);
        return;
      case Op::kMark:
        return marks_.push_back(stack_.size());
      case Op::kPop:
        pop(1);
        return;
      case Op::kPopMark:
        pop_to_mark();
        return;
      case Op::kDup:
        return stack_.push_back(top());

      case Op::kNone:
        return push({});
      case Op::kNewTrue:
        return push({Kind::kBool, 1});
      case Op::kNewFalse:
        return push({Kind::kBool, 0});
      case Op::kBinInt1:
        return push({Kind::kInteger, static_cast<std::int64_t>(number(1))});
      case Op::kBinInt2:
        return push({Kind::kInteger, static_cast<std::int64_t>(number(2))});
      case Op::kBinInt:
        return push_integer(take(4));
      case Op::kLong1:
        return push_integer(take(number(1)));
      case Op::kLong4:
        return push_integer(take(number(4)));
      case Op::kBinFloat:
        return push({Kind::kReal, static_cast<std::int64_t>(__builtin_bswap64(number(8)))});

      case Op::kShortBinUnicode:
      case Op::kShortBinString:
      case Op::kShortBinBytes:
        return push_text(1);
      case Op::kBinUnicode:
      case Op::kBinString:
      case Op::kBinBytes:
        return push_text(4);
      case Op::kBinUnicode8:
      case Op::kBinBytes8:
      case Op::kByteArray8:
        return push_text(8);

      case Op::kEmptyList:
      case Op::kEmptyTuple:
      case Op::kEmptySet:
        return push({Kind::kArray});
      case Op::kEmptyDict:
        return push({Kind::kObject});
      case Op::kTuple1:
        return push_container(Kind::kArray, pop(1));
      case Op::kTuple2:
        return push_container(Kind::kArray, pop(2));
      case Op::kTuple3:
        return push_container(Kind::kArray, pop(3));
      case Op::kTuple:
      case Op::kList:
      case Op::kFrozenSet:
        return push_container(Kind::kArray, pop_to_mark());
      case Op::kDict:
        return push_container(Kind::kObject, pop_to_mark());
      case Op::kAppend:
        return extend(Kind::kArray, pop(1));
      case Op::kAppends:
      case Op::kAddItems:
        return extend(Kind::kArray, pop_to_mark());
      case Op::kSetItem:
        return extend(Kind::kObject, pop(2));
      case Op::kSetItems:
        return extend(Kind::kObject, pop_to_mark());

      case Op::kBinPut:
        return remember(number(1));
      case Op::kLongBinPut:
        return remember(number(4));
      case Op::kMemoize:
        return remember(memo_.size());
      case Op::kBinGet:
        return recall(number(1));
      case Op::kLongBinGet:
        return recall(number(4));
      case Op::kStop:
        return;
    }
    if (kObjectOps.find(static_cast<char>(op)) != std::string_view::npos) return refuse("it holds Python objects");
    refuse(fmt::format("it has the unknown instruction {:#04x}", static_cast<unsigned>(op)));
  }

  // After the first refusal every operation is harmless, and run() stops.
  void refuse(std::string why) {
    if (why_.empty()) why_ = std::move(why);
  }
  void damaged() { refuse("it is damaged"); }
  void too_large() {
    refuse(
        fmt::format("it expands to more than {} values or {} MiB of text", most_values_, kMaxPickleTextBytes >> 20U));
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) refuse("it is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t number(std::size_t width) {
    std::uint64_t value = 0;
    const std::string_view bytes = take(width);
    for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8U | static_cast<unsigned char>(bytes[i]);
    return value;
  }

  void push(Value value) {
    stack_.push_back(static_cast<Id>(values_.size()));
    values_.push_back(std::move(value));
  }

  void push_text(std::size_t length_width) { push({.kind = Kind::kString, .text = take(number(length_width))}); }

  // Two's complement, lowest byte first.
  void push_integer(std::string_view bytes) {
    const bool negative = !bytes.empty() && static_cast<signed char>(bytes.back()) < 0;
    std::uint64_t exact = negative ? ~std::uint64_t{0} : 0;
    double rough = negative ? -1 : 0;
    for (std::size_t i = bytes.size(); i-- > 0;) {
      exact = exact << 8U | static_cast<unsigned char>(bytes[i]);
      rough = rough * 256 + static_cast<unsigned char>(bytes[i]);
    }
    push(bytes.size() <= sizeof exact ? Value{Kind::kInteger, static_cast<std::int64_t>(exact)}
                                      : Value{Kind::kReal, std::bit_cast<std::int64_t>(rough)});
  }

  void push_container(Kind kind, const std::vector<Id>& items) {
    push({kind});
    extend(kind, items);
  }

  void extend(Kind kind, const std::vector<Id>& items) {
    Value& container = values_[top()];
    if (container.kind != kind || (kind == Kind::kObject && items.size() % 2 != 0)) return damaged();
    container.items.insert(container.items.end(), items.begin(), items.end());
    links_ += items.size();
  }

  Id top() {
    if (!stack_.empty()) return stack_.back();
    damaged();
    return 0;
  }

  std::vector<Id> pop(std::size_t count) {
    if (count > stack_.size()) {
      damaged();
      return {};
    }
    std::vector<Id> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<Id> pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) {
      damaged();
      return {};
    }
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  void remember(std::uint64_t key) { memo_[key] = top(); }

  void recall(std::uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) return damaged();
    stack_.push_back(found->second);
  }

  // Checks the limits before any memory is spent on expanding. A value that contains itself is too deep.
  void measure(Id id, int depth) {
    const Value& value = values_[id];
    text_bytes_ += value.text.size();
    if (++expanded_ > most_values_ || text_bytes_ > kMaxPickleTextBytes) return too_large();
    if (depth >= kMaxJsonDepth && !value.items.empty()) {
      return refuse(fmt::format("it is nested more than {} levels deep", kMaxJsonDepth));
    }
    for (std::size_t i = 0; i < value.items.size() && why_.empty(); ++i) {
      const bool is_key = value.kind == Kind::kObject && i % 2 == 0;
      if (is_key && !is_usable_key(values_[value.items[i]])) return damaged();
      measure(value.items[i], depth + 1);
    }
  }

  // Python has no dictionary inside a key. Quoting keys within keys would double their size at every level.
  [[nodiscard]] bool is_usable_key(const Value& key) const {
    return key.kind != Kind::kObject &&
           std::ranges::all_of(key.items, [&](Id part) { return values_[part].items.empty(); });
  }

  [[nodiscard]] Json to_json(Id id) const {
    const Value& value = values_[id];
    switch (value.kind) {
      case Kind::kNull:
        return {};
      case Kind::kBool:
        return value.bits != 0;
      case Kind::kInteger:
        return value.bits;
      case Kind::kString:
        return value.text;
      case Kind::kReal: {
        const auto real = std::bit_cast<double>(value.bits);
        return std::isfinite(real) ? Json(real) : Json();
      }
      case Kind::kArray: {
        Json::Array items;
        items.reserve(value.items.size());
        for (const Id item : value.items) items.push_back(to_json(item));
        return items;
      }
      case Kind::kObject:
        break;
    }
    Json::Object members;
    members.reserve(value.items.size() / 2);
    for (std::size_t i = 0; i < value.items.size(); i += 2) {
      const Value& key = values_[value.items[i]];
      members.emplace_back(key.kind == Kind::kString ? std::string(key.text) : to_json(value.items[i]).dump(),
                           to_json(value.items[i + 1]));
    }
    return members;
  }

  std::string_view rest_;
  std::size_t most_values_;
  std::vector<Value> values_ = std::vector<Value>(1);  // id 0 stands in after a refusal
  std::vector<Id> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Id> memo_;
  std::size_t links_ = 0;
  std::size_t expanded_ = 0;
  std::size_t text_bytes_ = 0;
  std::string why_;
};

}  // namespace

bool is_pickle(std::string_view head) { return head.size() >= 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5; }

Result<Json> parse_pickle(std::string_view bytes) {
  if (!is_pickle(bytes)) return fail({.what = "not a pickle of plain data", .why = "it is not of protocol 2 to 5"});
  return Unpickler(bytes).run();
}

}  // namespace faultline
