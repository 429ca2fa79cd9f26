#include "item.hpp"

#include <cstring>

namespace ref::graph {
namespace {

// In the order of Item::Kind.
const char* const kind_names[] = {"None",    "a bool", "an int", "a float",    "a string", "an array",
                                  "a tuple", "a list", "a dict", "a function", "an object"};

const Item& as_key(const Item& key) {
  if (key.is(Item::None) || key.is(Item::Int) || key.is(Item::String)) return key;
  unsupported("{} cannot be a key", {kind_names[key.kind()]});
}

}  // namespace

Item::Item(bool flag) : kind_(Bool), bits_(flag) {}
Item::Item(int64_t number) : kind_(Int), bits_(number) {}
Item::Item(double number) : kind_(Float) { std::memcpy(&bits_, &number, sizeof number); }
Item::Item(Array array) : kind_(ArrayKind), held_(std::make_shared<Array>(std::move(array))) {}
Item::Item(Kind kind, std::shared_ptr<Cell> cell) : kind_(kind), held_(std::move(cell)) {}

Item::Item(std::string text)
    : kind_(String),
      bits_(static_cast<int64_t>(std::hash<std::string>()(text))),
      held_(std::make_shared<std::string>(std::move(text))) {}

Item::Item() = default;
Item::Item(const Item&) = default;
Item::Item(Item&&) noexcept = default;
Item& Item::operator=(const Item&) = default;
Item& Item::operator=(Item&&) noexcept = default;
Item::~Item() = default;

Item Item::unbound() {
  Item item;
  item.unbound_ = true;
  return item;
}

void Item::expect(bool holds, const char* wanted) const {
  if (!holds) unsupported("expected {}, not {}", {wanted, kind_names[kind_]});
}

int64_t Item::integer() const {
  expect(is(Int) || is(Bool), kind_names[Int]);
  return bits_;
}

double Item::real() const {
  expect(is_number(), "a number");
  if (!is(Float)) return static_cast<double>(bits_);
  double number;
  std::memcpy(&number, &bits_, sizeof number);
  return number;
}

const std::string& Item::text() const {
  expect(is(String), kind_names[String]);
  return *static_cast<const std::string*>(held_.get());
}

const Array& Item::array() const {
  expect(is(ArrayKind), kind_names[ArrayKind]);
  return *static_cast<const Array*>(held_.get());
}

Items& Item::items() const {
  expect(is_sequence(), "a tuple or a list");
  return cell(kind_).items;
}

Cell& Item::cell(Kind kind) const {
  expect(is(kind), kind_names[kind]);
  return *static_cast<Cell*>(held_.get());
}

bool Item::operator==(const Item& other) const {
  if (kind_ != other.kind_ || bits_ != other.bits_) return false;
  return held_ == other.held_ || (is(String) && text() == other.text());
}

Table::Table() = default;
Table::~Table() = default;

const Item* Table::find(const Item& key) const {
  auto found = index_.find(as_key(key));
  return found == index_.end() ? nullptr : &found->second->second;
}

void Table::set(const Item& key, const Item& value) {
  if (auto found = index_.find(as_key(key)); found != index_.end()) {
    found->second->second = value;
  } else {
    index_.emplace(key, entries_.emplace(entries_.end(), key, value));
  }
}

void Table::update(const Table& other) {
  for (const auto& [key, value] : other.entries_) set(key, value);
}

void Table::remove(const Item& key) {
  auto found = index_.find(as_key(key));
  if (found == index_.end()) return;
  entries_.erase(found->second);
  index_.erase(found);
}

void Table::clear() {
  index_.clear();
  entries_.clear();
}

Heap::~Heap() {
  is_freeing_ = true;
  for (Cell* cell : std::vector<Cell*>(used_.begin(), used_.end())) {
    cell->items.clear();
    cell->table.clear();
    cell->parent = {};
  }
  free_unused();
}

Item Heap::make(Item::Kind kind, Items items) {
  std::shared_ptr<Cell> cell(new Cell, [this](Cell* dropped) {
    used_.erase(dropped);
    unused_.push_back(dropped);
    if (!is_freeing_) free_unused();
  });
  used_.insert(cell.get());
  cell->items = std::move(items);
  return {kind, std::move(cell)};
}

void Heap::free_unused() {
  is_freeing_ = true;
  while (!unused_.empty()) {
    Cell* cell = unused_.back();
    unused_.pop_back();
    delete cell;
  }
  is_freeing_ = false;
}

}  // namespace ref::graph
