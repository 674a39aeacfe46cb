#include "Simulator/Machine/AtomicOrder.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::tile::sim;

/// A search that takes more steps than this leaves a shortcut.
static constexpr uint64_t kStepsForShortcut = 16;

ClusterId AtomicOrder::addCluster() {
  clusters.emplace_back();
  return clusters.size() - 1;
}

TileBlockId AtomicOrder::addTileBlock(const TileBlock &block) {
  tileBlocks.push_back(block);
  return tileBlocks.size() - 1;
}

bool AtomicOrder::areMorallyStrong(Reach a, Reach b) const {
  Scope scope = std::min(a.scope, b.scope);
  return scope == Scope::Device || a.from == b.from ||
         (scope == Scope::Cluster &&
          tileBlocks[a.from].cluster == tileBlocks[b.from].cluster);
}

Node AtomicOrder::make(Vertex vertex) {
  Node &slot = recent[(vertex.first * 31 + vertex.second) % recent.size()];
  const Vertex &known = vertices[slot];
  if (known.kind != vertex.kind || known.scope != vertex.scope ||
      known.first != vertex.first || known.second != vertex.second) {
    vertex.chain = slot = vertices.size();
    vertices.push_back(vertex);
  }
  return slot;
}

Node AtomicOrder::join(Node a, Node b) {
  auto [older, newer] = std::minmax(a, b);
  const Vertex &vertex = vertices[newer];
  if (!older || vertices[older].chain == vertex.chain ||
      (vertex.kind == Vertex::Union &&
       (vertex.first == older || vertex.second == older)))
    return newer;
  return make({.first = older, .second = newer});
}

Releases AtomicOrder::join(Releases a, Releases b) {
  return {join(a.wide, b.wide), join(a.narrow, b.narrow)};
}

Node AtomicOrder::release(const Clock &clock, Reach reach) {
  auto index = static_cast<uint32_t>(releases.size());
  releases.push_back({FrozenClock(clock), reach});
  clusters[tileBlocks[reach.from].cluster].releases.push_back(index);
  return make({.kind = Vertex::Single, .second = index});
}

void AtomicOrder::publish(Releases &sequence, Node release,
                          bool isCompilersLock) {
  Release &published = releases[vertices[release].second];
  (isCompilersLock ? published.isInLock : published.isInProgram) = true;
  Node &tip =
      published.reach.scope == Scope::Device ? sequence.wide : sequence.narrow;
  if (isCompilersLock)
    release = make({.kind = Vertex::Locked, .first = release});

  size_t next = vertices.size();
  Node before = std::exchange(tip, join(tip, release));
  if (tip == next && !std::exchange(vertices[before].isContinued, true))
    vertices[tip].chain = vertices[before].chain;
}

void AtomicOrder::acquire(Event event, Reach reach, Releases observed) {
  if (reach.scope != Scope::Device)
    observed = {0, join(observed.wide, observed.narrow)};
  if (observed.narrow)
    observed.narrow = make({.kind = Vertex::Limited,
                            .scope = reach.scope,
                            .first = observed.narrow,
                            .second = reach.from});
  Node node = join(observed.wide, observed.narrow);
  if (!node)
    return;

  auto &acquirers = clusters[tileBlocks[reach.from].cluster].acquirers;
  Acquirer *acquirer =
      std::ranges::lower_bound(acquirers, event.agent, {}, &Acquirer::agent);
  if (acquirer == acquirers.end() || acquirer->agent != event.agent) {
    acquirers.insert(acquirer, {event.agent, {{event.time, node}}});
    return;
  }
  auto &[time, sofar] = acquirer->steps.back();
  node = join(sofar, node);
  if (time == event.time)
    sofar = node;
  else if (node != sofar)
    acquirer->steps.emplace_back(event.time, node);
}

/// Calls `visit(node, isFenced, event)` for the last acquire of each thread
/// that `clock` knows, and for the last that it knows through `fence`.
template <typename AnyClock, typename Visitor>
void AtomicOrder::forEachAcquired(ClusterId cluster, const AnyClock &clock,
                                  std::optional<Space> fence,
                                  Visitor visit) const {
  for (const Acquirer &acquirer : clusters[cluster].acquirers) {
    auto visitLast = [&](bool isFenced) {
      const auto *end = llvm::partition_point(acquirer.steps, [&](auto step) {
        Event event{acquirer.agent, step.first};
        return isFenced ? clock.knowsThroughFence(event, *fence)
                        : clock.knows(event);
      });
      if (end != acquirer.steps.begin())
        visit(end[-1].second, isFenced, Event{acquirer.agent, end[-1].first});
    };
    visitLast(false);
    if (fence)
      visitLast(true);
  }
}

bool AtomicOrder::answers(Visit release, const Question &question) const {
  bool needsFence = question.fence && !release.isFenced;
  if (question.event == kAlwaysReleased)
    return !needsFence;
  const FrozenClock &clock = releases[vertices[release.node].second].clock;
  return needsFence ? clock.knowsThroughFence(question.event, *question.fence)
                    : clock.knows(question.event);
}

/// Queues what the node leads to. Gives whether it is a release that counts.
bool AtomicOrder::expand(Search &search, Visit visit,
                         const Question &question) const {
  auto push = [&](Node node, Reach limit, bool isFenced = false) {
    search.heap.push_back(
        {node, limit, visit.isFenced || isFenced, visit.root});
    std::ranges::push_heap(search.heap);
  };
  const Vertex &vertex = vertices[visit.node];
  switch (vertex.kind) {
  case Vertex::Union:
    push(vertex.first, visit.limit);
    push(vertex.second, visit.limit);
    return false;
  case Vertex::Locked:
    if (question.countsLocks)
      push(vertex.first, visit.limit);
    return false;
  case Vertex::Limited:
    push(vertex.first, {vertex.second, vertex.scope});
    return false;
  case Vertex::Single:
    break;
  }
  const Release &release = releases[vertex.second];
  if (!areMorallyStrong(release.reach, visit.limit))
    return false;
  forEachAcquired(
      tileBlocks[release.reach.from].cluster, release.clock, question.fence,
      [&](Node node, bool isFenced, Event) { push(node, {}, isFenced); });
  return true;
}

bool AtomicOrder::resume(Search &search, const Question &question) const {
  std::optional<Visit> answer;
  auto find = [&](Visit release) {
    Reach reach = releases[vertices[release.node].second].reach;
    ClusterId cluster = tileBlocks[reach.from].cluster;
    search.found[cluster].push_back(release);
    if (cluster == question.eventCluster && answers(release, question))
      answer = release;
  };
  uint64_t steps = 0;
  for (; !answer && !search.heap.empty(); ++steps) {
    std::ranges::pop_heap(search.heap);
    Visit visit = search.heap.back();
    search.heap.pop_back();
    // All that lead to a node are newer, so its repeats come out together.
    if (std::exchange(search.last, visit) == visit)
      continue;
    if (expand(search, visit, question))
      find(visit);
    if (auto known = search.shortcuts.find(visit.node);
        known != search.shortcuts.end() && visit.limit == Reach())
      for (Visit release : known->second)
        find(
            {release.node, {}, release.isFenced || visit.isFenced, visit.root});
  }
  if (answer && steps > kStepsForShortcut) {
    // A fence that comes after the root is no part of the way from it.
    Visit root = search.roots[answer->root];
    answer->isFenced &= !root.isFenced;
    search.shortcuts[root.node].push_back(*answer);
  }
  return answer.has_value();
}

/// Starts the search anew, unless it has these roots already.
void AtomicOrder::setRoots(Search &search, const Question &question,
                           const Clock &clock) const {
  std::vector<std::pair<Visit, Event>> acquired;
  forEachAcquired(question.clockCluster, clock, question.fence,
                  [&](Node node, bool isFenced, Event event) {
                    acquired.push_back({{node, {}, isFenced}, event});
                  });
  // In this order they are a heap.
  std::ranges::sort(acquired, std::greater(), &std::pair<Visit, Event>::first);
  std::vector<Visit> roots;
  search.acquires.clear();
  search.cluster = question.clockCluster;
  for (auto [root, event] : acquired) {
    if (!roots.empty() && roots.back() == root)
      continue;
    root.root = roots.size();
    roots.push_back(root);
    search.acquires.push_back(event);
  }
  if (roots == search.roots)
    return;
  search.heap = search.roots = roots;
  search.last = {};
  search.found.clear();
}

bool AtomicOrder::precedes(const Question &question, const Clock &clock) {
  size_t kind = question.fence ? 1 + static_cast<size_t>(*question.fence) : 0;
  Search &search = searches[2 * kind + question.countsLocks];
  auto follows = [&](Visit release) {
    Event acquire = search.acquires[release.root];
    return (search.roots[release.root].isFenced
                ? clock.knowsThroughFence(acquire, *question.fence)
                : clock.knows(acquire)) &&
           answers(release, question);
  };
  auto isFound = [&] {
    auto found = search.found.find(question.eventCluster);
    return found != search.found.end() && llvm::any_of(found->second, follows);
  };
  if (search.cluster == question.clockCluster && isFound())
    return true;
  setRoots(search, question, clock);
  return isFound() || resume(search, question);
}

Coverage AtomicOrder::getCoverage(ClusterId cluster, bool countsLocks) const {
  Coverage coverage;
  bool isFirst = true;
  for (uint32_t index : clusters[cluster].releases) {
    const Release &release = releases[index];
    if (!release.isInProgram && !(countsLocks && release.isInLock))
      continue;
    Clock clock = release.clock.thaw();
    coverage.any.join(clock);
    if (std::exchange(isFirst, false))
      coverage.all = std::move(clock);
    else
      coverage.all.meet(clock);
  }
  return coverage;
}
