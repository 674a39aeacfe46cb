#include "Simulator/Machine/AccessHistory.h"

using namespace mlir::tile::sim;

// The masks of kinds. Atomics of less than device scope have bits of their own,
// and so has a plain read that nothing can ever be ordered after.
static constexpr uint8_t kRead = 1, kWrite = 2, kAtomicRead = 4,
                         kAtomicWrite = 8, kNarrowRead = 16, kNarrowWrite = 32,
                         kUnreleasedRead = 64;

static uint8_t getMask(const Access &access) {
  auto mask = static_cast<uint8_t>(access.kind);
  if (access.scope != Scope::Device)
    return mask << 2;
  if (mask == kRead && access.event == AtomicOrder::kNeverReleased)
    return mask | kUnreleasedRead;
  return mask;
}

/// The kinds of earlier access that `access` may have to be ordered after.
static uint8_t getConflicts(const Access &access) {
  uint8_t kinds = kWrite | kAtomicWrite | kNarrowWrite;
  if (isWrite(access.kind))
    kinds |= kRead | kAtomicRead | kNarrowRead;
  if (isAtomic(access.kind) && access.scope == Scope::Device)
    kinds &= ~(kAtomicRead | kAtomicWrite);
  return access.rewritesValue ? kinds & ~kWrite : kinds;
}

template <typename Predicate>
static bool holdsInEachWarp(Issuers issuers, Predicate holds) {
  for (size_t first = 0; first < issuers.size(); first += kLanes) {
    size_t count = std::min<size_t>(kLanes, issuers.size() - first);
    if (std::ranges::none_of(issuers.subspan(first, count), holds))
      return false;
  }
  return true;
}

static bool isKnown(Event event, Issuers issuers) {
  return holdsInEachWarp(
      issuers, [&](const Clock &clock) { return clock.knows(event); });
}

AccessHistory::Page &AccessHistory::openPage(uint64_t address) {
  uint64_t number = address / kPageBytes;
  if (lastPage && number == lastPageNumber)
    return *lastPage;
  lastPageNumber = number;
  Page *&page = pagesByNumber[number];
  if (!page)
    page = &pages.emplace_back();
  lastPage = page;
  if (!lastPage->cells) {
    lastPage->cells = std::make_unique<std::array<Cell, kPageBytes>>();
    Cell *next = lastPage->cells->data();
    for (Run run : std::exchange(lastPage->runs, {}))
      next = std::fill_n(next, run.length, run.cell);
  }
  return *lastPage;
}

const Access *AccessHistory::getLastWrite(uint64_t address) {
  Link write = (*openPage(address).cells)[address % kPageBytes].writes;
  return write ? &records[write].access : nullptr;
}

/// Whether the issuers' own clocks can say that `earlier` comes first.
bool AccessHistory::sharesClocks(const Access &earlier, const Access &access,
                                 const Viewpoint &view) const {
  if (earlier.tileBlock == access.tileBlock)
    return true;
  const TileBlock &other = order.getTileBlock(earlier.tileBlock);
  return other.cluster == view.cluster &&
         (view.isCompilers || !other.isMarked ||
          !order.getTileBlock(access.tileBlock).isMarked);
}

bool AccessHistory::precedes(const Access &earlier, const Access &access,
                             const Viewpoint &view, bool throughFence) const {
  bool isLocal = sharesClocks(earlier, access, view);
  auto knows = [&](const Clock &clock) {
    return isLocal &&
           (throughFence ? clock.knowsThroughFence(earlier.event, space)
                         : clock.knows(earlier.event));
  };
  if (holdsInEachWarp(view.issuers, knows))
    return true;
  AtomicOrder::Question question{
      earlier.event,
      isLocal ? view.cluster : order.getTileBlock(earlier.tileBlock).cluster,
      view.cluster, view.isCompilers,
      throughFence ? std::optional(space) : std::nullopt};
  return holdsInEachWarp(view.issuers, [&](const Clock &clock) {
    return knows(clock) || order.precedes(question, clock);
  });
}

/// An atomic write also precedes whatever follows an atomic read of its value.
const Access *AccessHistory::findObserver(Cell cell, const Entry &write,
                                          const Access &access,
                                          const Viewpoint &view) const {
  if (!isAtomic(write.access.kind) || !isWrite(write.access.kind))
    return nullptr;
  for (Link link = cell.reads; link; link = records[link].next) {
    const Access &read = records[link].access;
    if (records[link].version == write.version &&
        order.areMorallyStrong(read.getReach(), write.access.getReach()) &&
        precedes(read, access, view))
      return &read;
  }
  return nullptr;
}

/// Whether a plain store of this tile block, which may be unordered, put the
/// cell's value there. What a copy in flight will write is not in memory yet,
/// to compare with.
bool AccessHistory::hasRivalStore(Cell cell, const Access &access,
                                  Issuers issuers) const {
  const Record &last = records[cell.writes];
  return last.access.kind == AccessKind::Write && !last.access.deferred &&
         last.access.tileBlock == access.tileBlock &&
         (last.next || !isKnown(last.access.event, issuers));
}

std::optional<Hazard> AccessHistory::add(uint64_t address, uint64_t size,
                                         const Access &access,
                                         const Viewpoint &view) {
  Entry entry{access, 0, view.isCompilers};
  if (space == Space::Shared) {
    entry.access.scope = Scope::Device;
    entry.access.tileBlock = 0;
  }
  for (uint64_t offset = 0; offset < size;) {
    Page &page = openPage(address + offset);
    if (space == Space::Global &&
        std::exchange(page.lastUser, view.cluster) != view.cluster)
      pagesInUse[view.cluster].insert(&page);
    uint64_t start = (address + offset) % kPageBytes;
    Cell *first = &(*page.cells)[start];
    uint64_t limit = std::min(size - offset, kPageBytes - start);
    uint64_t length = 1;
    while (length < limit && first[length] == *first)
      ++length;

    entry.access.rewritesValue =
        access.rewritesValue &&
        hasRivalStore(*first, entry.access, view.issuers);
    if (std::optional<Hazard> hazard = check(*first, entry.access, view)) {
      hazard->offset = offset;
      return hazard;
    }
    if (!access.onlyChecks)
      update({first, length}, entry, view.issuers);
    offset += length;
  }
  return std::nullopt;
}

std::optional<Hazard> AccessHistory::check(Cell cell, const Access &access,
                                           const Viewpoint &view) const {
  if (space == Space::Shared && !cell.writes &&
      (!isWrite(access.kind) || access.updates))
    return Hazard{Hazard::Uninitialised};

  uint8_t conflicts = getConflicts(access);
  for (Link link : {cell.writes, cell.reads}) {
    for (; records[link].kinds & conflicts; link = records[link].next) {
      const Access &earlier = records[link].access;
      if (!(getMask(earlier) & conflicts) ||
          (isAtomic(earlier.kind) && isAtomic(access.kind) &&
           order.areMorallyStrong(earlier.getReach(), access.getReach())))
        continue;
      // The first test is a short way for the most common case.
      const Access *known =
          (earlier.tileBlock == access.tileBlock &&
           isKnown(earlier.event, view.issuers)) ||
                  precedes(earlier, access, view)
              ? &earlier
              : findObserver(cell, records[link], access, view);
      if (!known)
        return Hazard{Hazard::Unordered, 0, earlier};
      if (access.asyncProxy && !earlier.asyncProxy && isWrite(earlier.kind) &&
          !precedes(*known, access, view, /*throughFence=*/true))
        return Hazard{Hazard::Unfenced, 0, earlier};
    }
  }
  return std::nullopt;
}

/// Whether all that conflicts with `earlier` and follows `entry` follows both.
bool AccessHistory::standsFor(const Entry &entry, const Entry &earlier,
                              Issuers issuers) const {
  const Access &now = entry.access, &then = earlier.access;
  if (now.kind != then.kind || now.scope != then.scope)
    return false;
  if (now.updates && earlier.version + 1 == entry.version &&
      order.areMorallyStrong(now.getReach(), then.getReach()))
    return true;
  return now.tileBlock == then.tileBlock &&
         (isWrite(now.kind) || entry.version == earlier.version) &&
         (now.event.agent == then.event.agent || isKnown(then.event, issuers));
}

void AccessHistory::update(std::span<Cell> run, Entry entry, Issuers issuers) {
  Cell before = run.front(), after = before;
  auto length = static_cast<uint32_t>(run.size());
  AccessKind kind = entry.access.kind;
  if (kind == AccessKind::Write && !entry.access.rewritesValue) {
    after = {create(entry, 0, length), 0};
    release(before.writes, length);
    release(before.reads, length);
  } else if (kind != AccessKind::Read ||
             !(records[before.reads].kinds & kUnreleasedRead)) {
    if (isAtomic(kind))
      entry.version = records[before.writes].version + isWrite(kind);
    Link &list = isWrite(kind) ? after.writes : after.reads;
    Link rest = list;
    while (rest && standsFor(entry, records[rest], issuers))
      rest = records[rest].next;
    release(std::exchange(list, create(entry, rest, length)), length);
  }
  std::ranges::fill(run, after);
}

AccessHistory::Link AccessHistory::create(const Entry &entry, Link next,
                                          uint32_t references) {
  records[next].references += next != 0;
  auto kinds =
      static_cast<uint8_t>(records[next].kinds | getMask(entry.access));
  if (freeRecords.empty()) {
    freeRecords.push_back(records.size());
    records.emplace_back();
  }
  Link link = freeRecords.back();
  freeRecords.pop_back();
  records[link] = {entry, next, references, kinds};
  return link;
}

void AccessHistory::release(Link link, uint32_t references) {
  for (; link; link = records[link].next, references = 1) {
    records[link].references -= references;
    if (records[link].references)
      return;
    freeRecords.push_back(link);
  }
}

/// Other clusters learn of an access only through its cluster's releases. So
/// the accesses of one source line that the same releases cover become one
/// record, and their bytes one run.
class AccessHistory::Retirement {
public:
  Retirement(AccessHistory &history, ClusterId cluster,
             std::span<const Site> lines)
      : history(history), records(history.records), cluster(cluster),
        lines(lines), coverage{history.order.getCoverage(cluster, false),
                               history.order.getCoverage(cluster, true)} {}

  void close(Page &page);

private:
  Entry simplify(Entry entry) const;
  Link share(const Entry &entry, Link next);
  Link rewrite(Link list, uint32_t references);

  AccessHistory &history;
  std::vector<Record> &records;
  ClusterId cluster;
  std::span<const Site> lines;
  /// For the program's memory, and for the compiler's.
  std::array<Coverage, 2> coverage;
  /// By a hash of the record.
  std::array<Link, 64> recent{};
};

AccessHistory::Entry AccessHistory::Retirement::simplify(Entry entry) const {
  const auto &[all, any] = coverage[entry.isCompilers];
  Access &access = entry.access;
  if (!any.knows(access.event))
    access.event = AtomicOrder::kNeverReleased;
  else if (all.knows(access.event) &&
           !any.knowsThroughFence(access.event, Space::Global))
    access.event = AtomicOrder::kAlwaysReleased;
  access.site = lines[access.site];
  access.rewritesValue = false;
  return entry;
}

AccessHistory::Link AccessHistory::Retirement::share(const Entry &entry,
                                                     Link next) {
  const Access &access = entry.access;
  Link &slot = recent[(next * 7 + access.site * 5 + access.tileBlock * 3 +
                       access.carried.wide) %
                      recent.size()];
  const Record &known = records[slot];
  if (!known.references || known.next != next || entry != known)
    slot = history.create(entry, next, 0);
  return slot;
}

/// Stops at the first record of another cluster, since lists can be long.
AccessHistory::Link AccessHistory::Retirement::rewrite(Link list,
                                                       uint32_t references) {
  llvm::SmallVector<Link> own;
  Link rest = list;
  for (; rest &&
         history.order.getTileBlock(records[rest].access.tileBlock).cluster ==
             cluster;
       rest = records[rest].next)
    own.push_back(rest);
  if (own.empty())
    return list;
  for (Link link : llvm::reverse(own)) {
    Entry entry = simplify(records[link]);
    if (!rest ||
        (entry != records[rest] && !(entry.access.kind == AccessKind::Read &&
                                     records[rest].kinds & kUnreleasedRead)))
      rest = share(entry, rest);
  }
  records[rest].references += references;
  history.release(list, references);
  return rest;
}

void AccessHistory::Retirement::close(Page &page) {
  llvm::SmallVector<Run, 16> runs;
  auto append = [&](Run run) {
    Cell cell{rewrite(run.cell.writes, run.length),
              rewrite(run.cell.reads, run.length)};
    if (runs.empty() || runs.back().cell != cell)
      runs.push_back({cell, 0});
    runs.back().length += run.length;
  };
  for (Run run : page.runs)
    append(run);
  for (uint32_t first = 0, end = 0; page.cells && first < kPageBytes;
       first = end) {
    const auto &cells = *page.cells;
    while (end < kPageBytes && cells[end] == cells[first])
      ++end;
    append({cells[first], end - first});
  }
  page.cells.reset();
  page.runs.assign(runs.begin(), runs.end());
}

void AccessHistory::retire(ClusterId cluster, std::span<const Site> lines) {
  auto used = pagesInUse.extract(cluster);
  if (!used)
    return;
  Retirement retirement(*this, cluster, lines);
  for (Page *page : used.mapped())
    retirement.close(*page);
  lastPage = nullptr;
}
