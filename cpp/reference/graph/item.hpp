// The values of a graph, and the heap of those that are shared by reference.
#pragma once

#include <list>
#include <unordered_map>
#include <unordered_set>

#include "../tensor.hpp"

namespace ref::graph {

struct Cell;
struct Graph;

struct Array {
  Tensor tensor;
  uint64_t tape;  // The number of the tape that the tensor's slot belongs to.
};

class Item {
 public:
  // From Tuple on, it is a cell.
  enum Kind : uint8_t { None, Bool, Int, Float, String, ArrayKind, Tuple, List, Dict, Function, Object };

  Item();
  Item(bool flag);
  Item(int64_t number);
  Item(double number);
  Item(std::string text);
  Item(const char* text) : Item(std::string(text)) {}
  Item(Array array);
  Item(Kind kind, std::shared_ptr<Cell> cell);
  // What a register holds at first. Only `bound` tells it from none.
  static Item unbound();

  Item(const Item&);
  Item(Item&&) noexcept;
  Item& operator=(const Item&);
  Item& operator=(Item&&) noexcept;
  ~Item();

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_unbound() const { return unbound_; }
  bool is_number() const { return kind_ >= Bool && kind_ <= Float; }
  bool is_sequence() const { return kind_ == Tuple || kind_ == List; }
  bool is_true() const { return kind_ == Bool && bits_; }

  // Each refuses an item of another kind.
  int64_t integer() const;  // Also of a bool.
  double real() const;      // Of any number.
  const std::string& text() const;
  const Array& array() const;
  std::vector<Item>& items() const;  // Of a tuple or a list.
  Cell& cell(Kind kind) const;

  // Whether they are the same.
  bool operator==(const Item& other) const;

  struct Hash {
    size_t operator()(const Item& item) const noexcept { return static_cast<size_t>(item.bits_); }
  };

 private:
  void expect(bool holds, const char* wanted) const;

  Kind kind_ = None;
  bool unbound_ = false;
  int64_t bits_ = 0;  // Of a number, or a string's hash.
  std::shared_ptr<void> held_;
};

using Items = std::vector<Item>;

// Entries by key, in the order of their arrival.
class Table {
 public:
  using Entries = std::list<std::pair<Item, Item>>;

  Table();
  Table(const Table&) = delete;
  ~Table();

  // Null if there is none.
  const Item* find(const Item& key) const;
  void set(const Item& key, const Item& value);
  void update(const Table& other);
  void remove(const Item& key);
  void clear();
  const Entries& entries() const { return entries_; }

 private:
  Entries entries_;
  std::unordered_map<Item, Entries::iterator, Item::Hash> index_;
};

struct Cell {
  Items items;                   // Of a tuple or a list; a function's bound items.
  Table table;                   // Of a dict; an object's attributes; a function's defaults.
  Item parent;                   // An object's.
  const Graph* graph = nullptr;  // A function's.
};

// It must outlive its items. It frees long chains of cells without recursion, and at its end the cycles.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  ~Heap();

  Item make(Item::Kind kind, Items items = {});

 private:
  void free_unused();

  std::unordered_set<Cell*> used_;
  std::vector<Cell*> unused_;
  bool is_freeing_ = false;
};

}  // namespace ref::graph
