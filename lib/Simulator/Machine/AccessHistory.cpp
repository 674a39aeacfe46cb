#include "Simulator/Machine/AccessHistory.h"

using namespace mlir::tile::sim;

static uint8_t getMask(AccessKind kind) { return static_cast<uint8_t>(kind); }

/// The kinds of earlier access that `access` must be ordered after.
static uint8_t getConflicts(const Access &access) {
  using enum AccessKind;
  switch (access.kind) {
  case Read:
    return getMask(Write) | getMask(AtomicWrite);
  case AtomicRead:
    return getMask(Write);
  case AtomicWrite:
    return getMask(Write) | getMask(Read);
  case Write:
    break;
  }
  return getMask(Read) | getMask(AtomicRead) | getMask(AtomicWrite) |
         (access.rewritesValue ? 0 : getMask(Write));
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

static bool precedes(Event event, Issuers issuers) {
  return holdsInEachWarp(
      issuers, [&](const Clock &clock) { return clock.knows(event); });
}

AccessHistory::Cell *AccessHistory::getCell(uint64_t address) {
  uint64_t number = address / kPageBytes;
  if (!lastPage || number != lastPageNumber) {
    lastPage = &pages[number];
    lastPageNumber = number;
  }
  return &(*lastPage)[address % kPageBytes];
}

std::optional<Site> AccessHistory::getWriter(uint64_t address) {
  if (Link write = getCell(address)->lastWrite)
    return records[write].access.site;
  return std::nullopt;
}

/// Whether a plain store that may be unordered put the cell's value there. What
/// a copy in flight will write is not in memory yet, to compare with.
bool AccessHistory::hasRivalStore(Cell cell, Issuers issuers) const {
  const Access &last = records[cell.lastWrite].access;
  return cell.lastWrite && !last.deferred &&
         (records[cell.sinceWrite].kinds & getMask(AccessKind::Write) ||
          !precedes(last.event, issuers));
}

std::optional<Hazard> AccessHistory::add(uint64_t address, uint64_t size,
                                         const Access &access,
                                         Issuers issuers) {
  for (uint64_t end = address + size; address < end;) {
    Cell *first = getCell(address);
    uint64_t limit = std::min(end - address, kPageBytes - address % kPageBytes);
    uint64_t length = 1;
    while (length < limit && first[length] == *first)
      ++length;

    Access effective = access;
    effective.rewritesValue =
        access.rewritesValue && hasRivalStore(*first, issuers);
    if (std::optional<Hazard> hazard = check(*first, effective, issuers)) {
      hazard->address = address;
      return hazard;
    }
    update({first, length}, effective, issuers);
    address += length;
  }
  return std::nullopt;
}

std::optional<Hazard> AccessHistory::check(Cell cell, const Access &access,
                                           Issuers issuers) const {
  if (space == Space::Shared && !isWrite(access.kind) && !cell.lastWrite &&
      !(records[cell.sinceWrite].kinds & getMask(AccessKind::AtomicWrite)))
    return Hazard{Hazard::Uninitialised};

  uint8_t conflicts = getConflicts(access);
  for (Link link : {cell.lastWrite, cell.sinceWrite}) {
    for (; records[link].kinds & conflicts; link = records[link].next) {
      const Access &earlier = records[link].access;
      if (!(getMask(earlier.kind) & conflicts))
        continue;
      if (!precedes(earlier.event, issuers))
        return Hazard{Hazard::Unordered, 0, earlier};
      auto isFenced = [&](const Clock &clock) {
        return clock.knowsThroughFence(earlier.event, space);
      };
      if (access.asyncProxy && !earlier.asyncProxy && isWrite(earlier.kind) &&
          !holdsInEachWarp(issuers, isFenced))
        return Hazard{Hazard::Unfenced, 0, earlier};
    }
  }
  return std::nullopt;
}

void AccessHistory::update(std::span<Cell> run, const Access &access,
                           Issuers issuers) {
  Cell before = run.front(), after = before;
  auto length = static_cast<uint32_t>(run.size());
  if (access.kind == AccessKind::Write && !access.rewritesValue) {
    after = {create(access, 0, length), 0};
    release(before.lastWrite, length);
  } else {
    // The new access stands for the like ones that precede it.
    Link rest = before.sinceWrite;
    for (; rest; rest = records[rest].next) {
      const Access &earlier = records[rest].access;
      if (earlier.kind != access.kind ||
          (earlier.event.agent != access.event.agent &&
           !precedes(earlier.event, issuers)))
        break;
    }
    after.sinceWrite = create(access, rest, length);
  }
  release(before.sinceWrite, length);
  std::ranges::fill(run, after);
}

AccessHistory::Link AccessHistory::create(const Access &access, Link next,
                                          uint32_t references) {
  ++records[next].references;
  auto kinds = static_cast<uint8_t>(records[next].kinds | getMask(access.kind));
  if (freeRecords.empty()) {
    freeRecords.push_back(records.size());
    records.emplace_back();
  }
  Link link = freeRecords.back();
  freeRecords.pop_back();
  records[link] = {access, next, references, kinds};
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
